import { expect, onTestFinished, test, vi } from "vitest";
import { install } from "@/testing/installation";
import { readiness } from "./probes";

test("is ready with no cluster that answers, and not without its database", async () => {
  const cs = await install();
  vi.stubGlobal("countersign", Promise.resolve(cs.app));
  onTestFinished(() => (vi.unstubAllGlobals(), cs.close()));
  await cs.app.webhook.start();
  expect((await readiness()).status).toBe(200);

  await cs.app.store.client.$executeRawUnsafe('DROP TABLE "Fact"');
  const answer = await readiness();
  expect([answer.status, await answer.json()]).toEqual([503, { status: "The database does not answer." }]);
});
