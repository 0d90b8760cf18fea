import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { jsonIn } from "@/lib/kube/json-text";
import { errorOfAnswer } from "./error";

export type Answer = { text: string; warnings: string[] };

/** What came back, and over which connection. */
export type Exchange = { response: IncomingMessage; socket: Socket; text: string };

/** The API server sends a header for each warning, and a proxy may fold them into one. */
function warningsOf(response: IncomingMessage): string[] {
  if (response.headers.warning === undefined) return [];
  return (response.headersDistinct.warning ?? []).flatMap((header) => {
    const quoted = [...header.matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)];
    return quoted.length > 0 ? quoted.map(([, text = ""]) => text.replace(/\\(.)/g, "$1")) : header;
  });
}

/** Throws a ClusterError unless the exchange ended in a success. */
export function answerOf(cluster: string, { response, text }: Exchange): Answer {
  const { statusCode = 0, headers } = response;
  if (statusCode >= 200 && statusCode < 300) return { text, warnings: warningsOf(response) };
  const retryAfterMs = Number(headers["retry-after"]) * 1000 || 0;
  // A proxy in between may answer with a page instead of a Status.
  throw Object.assign(errorOfAnswer(cluster, statusCode, jsonIn(text)), { retryAfterMs });
}
