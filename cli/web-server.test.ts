import { expect, onTestFinished, test, vi } from "vitest";
import { freePort, LOOPBACK } from "@/sandbox/ports";
import { runWebServer } from "./web-server";

test("says so when the server is killed", async () => {
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  const code = await runWebServer({
    port: await freePort(),
    host: LOOPBACK,
    env: { NODE_OPTIONS: "--import=data:text/javascript,process.kill(process.pid,9)" },
    stopping: new AbortController().signal,
  });
  expect(code).toBe(1);
  expect(stderr.mock.calls.map(([line]) => JSON.parse(line))).toMatchObject([
    { level: "fatal", msg: "The server was ended by SIGKILL." },
  ]);
});
