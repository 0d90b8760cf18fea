import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import type { Json } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import type { Credentials } from "./credentials";

export type Request = {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | undefined>;
  body?: Json;
  contentType?: string;
  accept?: string;
  /** Whether a second send is harmless, as for a read or a dry run. */
  repeatable: boolean;
  /** Named in the User-Agent, for the cluster's own audit log. */
  changeId?: string | undefined;
  /** It is sent only to the cluster with this identity. */
  identity?: string | undefined;
  timeoutMs?: number;
};

/** How to give a request up. An AbortSignal for each shows in the profile of a large plan. */
export type Sending = { isGivenUp: boolean; outgoing?: ClientRequest };

const watched = new WeakSet<Socket>();

/** The connection that a request opened now would take: an agent hands out the one that was freed last. */
export function nextConnection({ agent }: Credentials): Socket | undefined {
  return Object.values(agent.freeSockets)
    .flat()
    .findLast((socket) => !socket?.destroyed);
}

export function open(
  { server, agent, headers, auth }: Credentials,
  request: Request,
  sending: Sending,
  onDisconnect: () => void,
): Promise<IncomingMessage> {
  // Its sender has stopped waiting, and may by now count on it never arriving.
  if (sending.isGivenUp) return Promise.reject(new Error("The request was given up."));
  const { method, body, changeId, accept = "application/json", contentType = "application/json" } = request;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(request.query ?? {})) if (value !== undefined) query.set(name, value);
  const payload = body === undefined ? undefined : Buffer.from(bodyText(body));
  const options = {
    method,
    agent,
    auth,
    // Joined as text: a URL parser would resolve dot segments.
    path: server.pathname.replace(/\/$/, "") + request.path + (query.size > 0 ? `?${query}` : ""),
    headers: {
      ...headers,
      accept,
      "user-agent": changeId ? `countersign (change ${changeId})` : "countersign",
      ...(payload ? { "content-type": contentType, "content-length": payload.length } : {}),
    },
  };
  return new Promise((resolve, reject) => {
    sending.outgoing = (server.protocol === "https:" ? https : http)
      .request(server.origin, options, resolve)
      .on("socket", (socket) => {
        if (!watched.has(socket)) watched.add(socket.once("close", onDisconnect));
      })
      .on("error", reject)
      .end(payload);
  });
}

/** The API server reads an apply as YAML, which refuses these characters or takes them for line breaks. */
function bodyText(body: Json): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringifyJson(body).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
