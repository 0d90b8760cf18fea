import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";

export const LOOPBACK = "127.0.0.1";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  // Only a server on a pipe has a string for an address.
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
