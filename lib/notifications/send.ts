import { createHmac } from "node:crypto";
import type { Receiver } from "@/lib/config/notifications";
import { messageOf } from "@/lib/runtime/errors";
import type { Notification } from "@/lib/wire/notifications";
import { endpointOf, type Endpoint } from "./endpoint";
import { slackMessage } from "./slack";

/** `error` is shown and logged, so it holds nothing of the address or of the answer's body. */
export type Failure = { error: string; status?: number; retryAfter?: string };

export const sendTimeoutMs = 10_000;

/** As https://www.standardwebhooks.com has it. */
function signatureHeaders(keys: Buffer[], id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const sign = (key: Buffer): string => createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  const signature = keys.map((key) => `v1,${sign(key)}`).join(" ");
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature };
}

function codeOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error && "code" in cause ? ` (${cause.code})` : "";
}

async function post(
  { url }: Endpoint,
  { headers, body }: { headers: Record<string, string>; body: string },
  timeoutMs: number,
): Promise<Failure | undefined> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "countersign", ...headers },
      body,
      redirect: "manual",
      signal,
    });
    // The status is the whole answer, and a body might never end.
    response.body?.cancel().catch(() => undefined);
    if (response.ok) return undefined;
    const { status } = response;
    const error = `It answered HTTP ${status}.${status < 400 ? " Redirects are not followed." : ""}`;
    return { error, status, retryAfter: response.headers.get("retry-after") ?? undefined };
  } catch (error) {
    if (signal.aborted) return { error: `It did not answer within ${timeoutMs / 1000} s.` };
    return { error: `It cannot be reached${codeOf(error)}.` };
  }
}

/** One attempt. `id` is the same on every attempt, so that the receiver can tell a repeat. */
export async function send(
  receiver: Receiver,
  id: string,
  notification: Notification,
  timeoutMs = sendTimeoutMs,
): Promise<Failure | undefined> {
  const endpoint = await endpointOf(receiver).catch((error: unknown) => ({ error: messageOf(error) }));
  if ("error" in endpoint) return endpoint;
  const isSlack = receiver.format === "slack";
  const body = JSON.stringify(isSlack ? slackMessage(notification) : notification);
  return post(
    endpoint,
    { body, headers: isSlack ? {} : signatureHeaders(endpoint.keys, `msg_${id}`, body) },
    timeoutMs,
  );
}
