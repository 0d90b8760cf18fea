import { readFile, rm, writeFile } from "node:fs/promises";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { listAuditEntries } from "@/lib/services/audit/list";
import { openApp } from "@/lib/services/app";
import { clusterStatus } from "@/lib/services/clusters/describe";
import { eventually, install } from "@/testing/installation";

const cs = await install();
const { configSource, settings } = cs.app;
const original = await readFile(settings.configFile, "utf8");
const edited = `${original}policy:\n  approvals: 2\n`;
const audited = async () => (await listAuditEntries(cs.admin, { action: "config.loaded" })).items;

async function save(content: string | Buffer) {
  await writeFile(settings.configFile, content);
  await configSource.reload();
}

beforeEach(() => save(original));
afterAll(cs.close);

test("an edit comes into force by itself, and is audited once with its diff", async () => {
  const before = await audited();
  await writeFile(settings.configFile, edited);
  await eventually(() => expect(cs.app.config().policy.approvals).toBe(2));
  await configSource.reload();
  await (await openApp(settings)).close();
  const [entry, ...earlier] = await audited();
  expect(entry.details.diff).toContain("\n+policy:\n+  approvals: 2\n");
  expect(earlier).toEqual(before);
});

test.each([
  ["an invalid value", `${original}policy: { approvals: 0 }`, "policy.approvals"],
  ["an emptied file", "", "is empty"],
  ["UTF-16", Buffer.from(`\ufeff${edited}`, "utf16le"), "Save it as UTF-8"],
  ["UTF-16 with no byte order mark", Buffer.from(edited, "utf16le"), "Save it as UTF-8"],
  ["Latin-1", Buffer.from("grants: [{ role: admin, groups: [équipe] }]", "latin1"), "Save it as UTF-8"],
])("%s keeps the last good version, and stops a start", async (_what, content, why) => {
  const [good, before] = [cs.app.config(), await audited()];
  await save(content);
  expect(configSource.error()).toContain(why);
  expect([cs.app.config(), cs.app.clusters.names(), await audited()]).toEqual([good, ["sandbox"], before]);
  await expect(openApp(settings)).rejects.toThrow(why);
  await save(original);
  expect(configSource.error()).toBeUndefined();
});

test("a cluster whose kubeconfig is missing is refused in an edit, and at a start only says so itself", async () => {
  const text = "clusters: [{ name: sandbox, inCluster: true }, { name: other, kubeconfig: absent }]";
  await save(text);
  expect([configSource.error(), cs.app.clusters.names()]).toEqual([expect.stringContaining("absent"), ["sandbox"]]);

  const started = await openApp(settings);
  onTestFinished(started.close);
  expect(started.clusters.names()).toEqual(["sandbox", "other"]);
  expect(await clusterStatus({ ...started, actor: cs.admin.actor }, { cluster: "other" })).toEqual({
    reachable: false,
    why: expect.stringMatching(/^The cluster other cannot be reached: .*no such file.*absent/),
  });
  await writeFile(settings.configFile, `${text}\npolicy: { approvals: 2 }`);
  await started.configSource.reload();
  expect(started.config().policy.approvals).toBe(2);
});

test("a removed file keeps the last good version", async () => {
  const good = cs.app.config();
  await rm(settings.configFile);
  await configSource.reload();
  expect([cs.app.config(), configSource.error()]).toEqual([good, expect.stringContaining("config.yaml")]);
});

test("reads a file with a byte order mark and CRLF", async () => {
  await save(`\ufeff${edited.replaceAll("\n", "\r\n")}`);
  expect([configSource.error(), cs.app.config().policy.approvals]).toEqual([undefined, 2]);
});

test("a version that cannot be audited is not in force", async () => {
  const { client } = cs.app.store;
  await client.$executeRaw`CREATE TRIGGER full BEFORE INSERT ON "AuditEntry" BEGIN SELECT RAISE(ABORT, 'full'); END`;
  await save(edited);
  expect(cs.app.config().policy.approvals).toBe(1);
  await client.$executeRaw`DROP TRIGGER full`;
  await configSource.reload();
  expect(cs.app.config().policy.approvals).toBe(2);
});
