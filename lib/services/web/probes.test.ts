import { expect, onTestFinished, test, vi } from "vitest";
import { install } from "@/testing/installation";
import { readiness } from "./probes";

test("is ready with no cluster that answers, and not without a database of its own release", async () => {
  const cs = await install();
  vi.stubGlobal("countersign", Promise.resolve(cs.app));
  onTestFinished(() => (vi.unstubAllGlobals(), cs.close()));
  await cs.app.webhook.start();
  expect((await readiness()).status).toBe(200);

  await cs.app.store.client.$executeRaw`INSERT INTO "Migration" VALUES ('9999.sql')`;
  const outdated = await readiness();
  expect([outdated.status, await outdated.text()]).toEqual([503, expect.stringContaining("newer release")]);

  await cs.app.store.client.$executeRaw`DROP TABLE "Migration"`;
  const answer = await readiness();
  expect([answer.status, await answer.json()]).toEqual([503, { status: "The database does not answer." }]);
});
