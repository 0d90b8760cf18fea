import { once } from "node:events";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { WebhookSettings } from "@/lib/config/mutations";
import type { Certificates } from "./certificates";

export type Server = {
  /** Whether it can go on under these settings. */
  fits(settings: WebhookSettings): boolean;
  /** Throws, and keeps those that it has, if they cannot be used. */
  use(certificates: Certificates): void;
  close(): Promise<void>;
};

// The API server waits 30 s at most.
const requestMs = 30_000;
const closingMs = 2000;

function addressOf({ host, port, clientCaFile }: WebhookSettings): string {
  return JSON.stringify([host, port, clientCaFile !== undefined]);
}

export async function listen(
  settings: WebhookSettings,
  first: Certificates,
  listener: RequestListener,
): Promise<Server> {
  let inUse = JSON.stringify(first);
  const server = createServer(
    {
      ...first,
      requestCert: first.ca !== undefined,
      handshakeTimeout: requestMs,
      headersTimeout: requestMs,
      requestTimeout: requestMs,
      // Longer than the API server's 90 s, so that it never sends into a connection that is being closed.
      keepAliveTimeout: 120_000,
    },
    listener,
  );
  await once(server.listen(settings.port, settings.host), "listening");
  return {
    fits: (next) => addressOf(next) === addressOf(settings),
    use(certificates) {
      if (JSON.stringify(certificates) === inUse) return;
      server.setSecureContext(certificates);
      inUse = JSON.stringify(certificates);
    },
    async close() {
      server.close();
      // A caller that stalls in its handshake would hold up the close for as long as it may take.
      await once(server, "close", { signal: AbortSignal.timeout(closingMs) }).catch(() => server.closeAllConnections());
    },
  };
}
