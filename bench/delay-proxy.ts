import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { LOOPBACK } from "@/sandbox/ports";

type DelayProxy = { port: number; bytes(): number; stop(): void };

/** Holds back every byte for half a round trip in each direction. TLS passes through, so HTTP/2 does too. */
export async function startDelayProxy(upstreamPort: number, roundTripMs: number): Promise<DelayProxy> {
  const sockets = new Set<Socket>();
  let bytes = 0;
  const later = (work: () => void): void => void setTimeout(work, roundTripMs / 2);
  function relay(from: Socket, to: Socket): void {
    sockets.add(from.setNoDelay());
    from.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      later(() => to.write(chunk));
    });
    from.on("error", () => to.destroy()).on("close", () => later(() => to.end()));
  }
  const server = createServer((client) => {
    const upstream = connect(upstreamPort, LOOPBACK);
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    // It listens on a port, not on a path.
    port: (server.address() as AddressInfo).port,
    bytes: () => bytes,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
