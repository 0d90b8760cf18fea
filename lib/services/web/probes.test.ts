import { expect, onTestFinished, test, vi } from "vitest";
import { createToken } from "@/lib/services/accounts/tokens";
import { install } from "@/testing/installation";
import { metricsResponse, readiness } from "./probes";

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

test.each([undefined, "a-token-for-a-scraper"])("with the token %s, the metrics take it or an admin's", async (own) => {
  const cs = await install();
  vi.stubGlobal("countersign", Promise.resolve({ ...cs.app, settings: { ...cs.app.settings, metricsToken: own } }));
  onTestFinished(() => (vi.unstubAllGlobals(), cs.close()));
  const tokenOf = async (caller) => (await createToken(caller, { name: "scraper" })).token;
  const answers = [];
  for (const token of [undefined, "a-token-for-a-scraper", await tokenOf(cs.approver), await tokenOf(cs.admin)]) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const answer = await metricsResponse(new Request("http://localhost/metrics", { headers }));
    expect((await answer.text()).includes("countersign_database_up 1")).toBe(answer.ok);
    answers.push(answer.status);
  }
  expect(answers).toEqual([401, own ? 200 : 401, 403, 200]);
});
