import { expect, test } from "vitest";
import { deriveKeys } from "@/lib/runtime/keys";
import { newStore } from "@/testing/store";
import { appendAudit, verifyChain } from "./audit";
import { transaction } from "./store";

const actor = { id: "u", name: "Admin 한", email: "admin@test.example" };
const event = { action: "token.created", actor, details: { summary: "a\0b\ud800", days: 2n ** 60n } };

async function chainOf(length: number) {
  const opened = await newStore();
  await Promise.all(Array.from({ length }, () => transaction(opened.store, (tx) => appendAudit(tx, event))));
  return { ...opened, rows: opened.store.client.auditEntry };
}

test("entries that are written at once form one chain, each logged with its hash", async () => {
  const { store, logged, rows } = await chainOf(20);
  const hashes = logged.map(({ audit }) => audit.hash);
  expect(hashes).toEqual((await rows.findMany({ orderBy: { seq: "asc" } })).map(({ hash }) => hash));
  expect(await verifyChain(store, hashes[7])).toEqual({ intact: true, entries: 20, head: hashes[19] });
});

test("finds an edit to any column", async () => {
  const { store, rows } = await chainOf(3);
  const where = { seq: 2 };
  const row = await rows.findUnique({ where });
  await store.client.$executeRawUnsafe(
    store.database.provider === "sqlite"
      ? "PRAGMA foreign_keys = OFF"
      : 'ALTER TABLE "AuditEntry" DROP CONSTRAINT "AuditEntry_changeId_fkey"',
  );
  for (const column of Object.keys(row).filter((name) => name !== "seq")) {
    await rows.update({ where, data: { [column]: column === "at" ? new Date(0) : "edited" } });
    expect(await verifyChain(store), column).toMatchObject({ intact: false, brokenAt: 2 });
    await rows.update({ where, data: row });
  }
  expect(await verifyChain(store)).toMatchObject({ intact: true });
});

test("finds a deleted entry, even when the gap is closed", async () => {
  const { store, rows } = await chainOf(3);
  await rows.delete({ where: { seq: 2 } });
  expect(await verifyChain(store)).toEqual({ intact: false, brokenAt: 2, why: "Entry 2 is missing." });
  await rows.update({ where: { seq: 3 }, data: { seq: 2 } });
  expect(await verifyChain(store)).toMatchObject({ intact: false, brokenAt: 2 });
});

test("a hash from the log reveals a cut-off end, even after more was written", async () => {
  const { store, rows, logged } = await chainOf(3);
  await rows.delete({ where: { seq: 3 } });
  await transaction(store, (tx) => appendAudit(tx, { ...event, details: {} }));
  expect(await verifyChain(store)).toMatchObject({ intact: true, entries: 3 });
  expect(await verifyChain(store, logged[2].audit.hash)).toMatchObject({
    intact: false,
    why: expect.stringContaining("cut off"),
  });
});

test("finds an entry from another history of the same database", async () => {
  const [one, other] = [await chainOf(1), await newStore()];
  for (const details of [{}, {}]) await transaction(other.store, (tx) => appendAudit(tx, { ...event, details }));
  await one.rows.create({ data: await other.store.client.auditEntry.findUnique({ where: { seq: 2 } }) });
  expect(await verifyChain(one.store)).toMatchObject({ intact: false, brokenAt: 2 });
});

test("finds an entry that was added without the key", async () => {
  const { store } = await chainOf(1);
  await transaction({ ...store, keys: deriveKeys("a guess") }, (tx) => appendAudit(tx, event));
  expect(await verifyChain(store)).toMatchObject({ intact: false, brokenAt: 2 });
});

test("an entry that is rolled back is neither stored nor logged", async () => {
  const { store, logged } = await newStore();
  const work = (tx) => appendAudit(tx, event).then(() => Promise.reject(new Error("refused")));
  await expect(transaction(store, work)).rejects.toThrow("refused");
  expect([await verifyChain(store), logged]).toEqual([{ intact: true, entries: 0, head: null }, []]);
});

test("verifies past the first thousand entries", async () => {
  const { store } = await newStore();
  await transaction(store, async (tx) => {
    for (let i = 0; i < 1001; i += 1) await appendAudit(tx, event);
  });
  expect(await verifyChain(store)).toMatchObject({ intact: true, entries: 1001 });
});
