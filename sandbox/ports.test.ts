import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { freePort, LOOPBACK } from "./ports";

async function listenOn(port) {
  const server = createServer().listen(port, LOOPBACK);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

async function freePortOfAnotherProcess(from) {
  const script = `import("./sandbox/ports.ts").then(async ({ freePort }) => console.log(String(await freePort(${from}))))`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "--eval", script]);
  return Number(stdout);
}

test("ports stay free while other servers ask the system for any port", async () => {
  const ports = await Promise.all(Array.from({ length: 250 }, () => freePort()));
  for (let i = 0; i < 250; i += 1) await listenOn(0);
  expect(await Promise.all(ports.map(listenOn))).toEqual(ports);
});

test("a port on which nothing listens yet is given to no other process", async () => {
  const port = await freePort();
  const other = await freePortOfAnotherProcess(port);
  expect(other).toBeGreaterThan(0);
  expect(other).not.toBe(port);
});

test("passes over a port on which another program listens", async () => {
  const taken = await listenOn(await freePortOfAnotherProcess(await freePort()));
  expect(await freePort(taken)).not.toBe(taken);
});
