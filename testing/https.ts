import type { IncomingMessage } from "node:http";
import { request, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { Body } from "./kube";

/** One request on a connection of its own, so that each makes a new handshake. */
export async function callHttps(url: string, options: RequestOptions, body?: string) {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { agent: false, method: body === undefined ? "GET" : "POST", ...options }, resolve)
      .on("error", reject)
      .end(body);
  });
  return { status: response.statusCode, body: JSON.parse(await text(response)) as Body };
}
