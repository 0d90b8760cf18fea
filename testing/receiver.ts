import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { LOOPBACK } from "@/sandbox/ports";

type Received = { path: string; headers: Record<string, string>; body: string; json: any }; // eslint-disable-line @typescript-eslint/no-explicit-any

export const signingSecret = `whsec_${Buffer.from("the signing key of a test run").toString("base64")}`;

/** Takes notifications on loopback and keeps them. It answers 200 until a test gives it another way to answer. */
export async function startReceiver() {
  const received: Received[] = [];
  let answer = (response: ServerResponse, _request: Received): unknown => response.end("ok");
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const headers = request.headers as Record<string, string>;
    const one = { path: request.url!, headers, body, json: body && JSON.parse(body) };
    received.push(one);
    answer(response, one);
  });
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    received,
    at: (name: string) => received.filter(({ path }) => path.startsWith(`/${name}/`)),
    answerWith: (next: typeof answer) => void (answer = next),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
