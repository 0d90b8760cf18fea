import { subscribe } from "node:diagnostics_channel";
import { IncomingMessage } from "node:http";
import { getIP } from "better-auth/api";

export const peerHeader = "x-countersign-peer";

/**
 * Next.js shows routes no socket, and passes on whatever X-Forwarded-For a client sends. This writes the connection's
 * own address into each request before Next.js sees it, over anything that the client put there.
 */
export function stampPeerAddresses(): void {
  subscribe("http.server.request.start", (message) => {
    const request = message instanceof Object && "request" in message ? message.request : undefined;
    if (request instanceof IncomingMessage) request.headers[peerHeader] = request.socket.remoteAddress ?? "";
  });
}

/** The nearest address that is not a trusted proxy's. For IPv6, its /64. */
export function clientAddress(headers: Headers, trustedProxies: string[]): string | undefined {
  const peer = headers.get(peerHeader);
  if (!peer) return undefined;
  const forwarded = (trustedProxies.length > 0 && headers.get("x-forwarded-for")) || "";
  const chain = new Headers({ "x-forwarded-for": `${forwarded},${peer}` });
  return getIP(chain, { advanced: { ipAddress: { trustedProxies, ipv6Subnet: 64 } } }) ?? peer;
}
