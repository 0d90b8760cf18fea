import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once, type EventEmitter } from "node:events";
import { createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";

// Below the ports that the system gives to `listen(0)` and to outgoing connections, and below Kubernetes' node ports.
const [FIRST, COUNT] = [20_000, 10_000];

function listens(socket: EventEmitter): Promise<boolean> {
  return once(socket, "listening").then(
    () => true,
    (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? false : Promise.reject(error)),
  );
}

/** The UDP port of the same number is the lock: every process sees it, and it ends with this one. */
async function reserve(port: number): Promise<boolean> {
  const lock = createSocket("udp4").bind(port, LOOPBACK).unref();
  if (await listens(lock)) {
    const probe = createServer().listen(port, LOOPBACK);
    if (await listens(probe)) return once(probe.close(), "close").then(() => true);
  }
  lock.close();
  return false;
}

/** A TCP port that is given to nobody else while this process lives, so its server may start late, or start again. */
export async function freePort(from = FIRST + randomInt(COUNT)): Promise<number> {
  for (let step = 0; step < COUNT; step += 1) {
    const port = FIRST + ((from - FIRST + step) % COUNT);
    if (await reserve(port)) return port;
  }
  throw new Error(`No port from ${FIRST} to ${FIRST + COUNT - 1} is free on ${LOOPBACK}.`);
}
