import { rm } from "node:fs/promises";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { limits } from "@/lib/manifests/limits";
import { deriveKeys } from "@/lib/runtime/keys";
import { getRevision } from "@/lib/services/stacks/describe";
import { install } from "@/testing/installation";
import { loadRelease, releaseKey } from "@/testing/releases";
import { changeFor, underWay } from "@/testing/under-way";
import { verifyChain } from "./audit";
import { readDocument } from "./documents";
import { dueForCheck } from "./queue";
import { readRevision } from "./revisions";
import { dueStacks } from "./stack-checks";
import { closeStore, openStore } from "@/lib/db/lifecycle/open";
import { upgradedUpTo, upgradeStoredData } from "./upgrade";

function recordWith(edit: (tables) => void) {
  const tables = structuredClone(underWay.tables);
  edit(tables);
  return { ...underWay, tables };
}

/** Each call of `open` is a replica that has migrated the tables, and no more. */
async function oldDatabase(record = underWay) {
  const location = await loadRelease(record);
  onTestFinished(() => rm(location.dataDir, { recursive: true, force: true }));
  const logged = [];
  const log = pino({}, { write: (line) => void logged.push(JSON.parse(line)) });
  async function open() {
    const store = await openStore(location, deriveKeys(releaseKey), log);
    onTestFinished(() => closeStore(store));
    return store;
  }
  return { open, errors: () => logged.filter(({ level }) => level >= 50).map(({ why }) => why) };
}

async function started() {
  const { clusters, ...config } = parse(underWay.config);
  vi.setSystemTime(underWay.at);
  onTestFinished(() => void vi.useRealTimers());
  const cs = await install({ ...(await loadRelease(underWay)), secret: releaseKey, config });
  onTestFinished(cs.close);
  return cs;
}

async function unreadable(store) {
  const reads = [
    ...underWay.tables.ChangeDocument.map(
      (row) => () => readDocument(store, { id: row.changeId, runNumber: row.revision }, row.kind),
    ),
    ...underWay.tables.StackRevision.map((row) => () => readRevision(store, { number: row.stackNumber }, row.number)),
  ];
  const faults = [];
  for (const read of reads) await read().catch((error) => faults.push(error.message));
  return faults;
}

test("earlier runs come back from the audit trail", async () => {
  const { runs, timeline } = await (await started()).read(changeFor("replanned"));
  expect(runs).toMatchObject([
    {
      status: "stale",
      approvals: [{ approver: { name: "approver" } }],
      stale: { differences: [expect.stringContaining("is now 1")], plan: { phases: [{}] } },
    },
    {
      status: "failed",
      statusDetail: expect.stringContaining("The cluster refused"),
      breakGlass: { by: { name: "duty" }, reason: "It is down." },
      results: [{ state: "failed" }],
    },
    { status: "pending", breakGlass: undefined, finishedAt: undefined },
    { status: "withdrawn", finishedAt: timeline.at(-1).at },
  ]);
  for (const { digest, plan } of runs.slice(0, -1)) expect(plan.digest).toBe(digest);
});

test("a Secret that was commented out is masked, in the request and in the revision", async () => {
  const cs = await started();
  const { intent } = await cs.read(changeFor("applied"));
  const { files } = await getRevision(cs.admin, { cluster: "sandbox", namespace: "shop", stack: "app", number: 1 });
  for (const text of [intent.manifests, files[0].content]) expect(text).toMatch(/#   key: \(hidden\)\n$/);
});

test("a revision that its masks had taken past the limit still opens", async () => {
  const [keys, context] = [deriveKeys(releaseKey), "revision 1 of stack 1"];
  const files = [{ path: "", content: "#".repeat(limits.bytes + 1) }];
  const { open, errors } = await oldDatabase(
    recordWith(({ StackRevision: [row] }) => {
      row.sealed = keys.seal(context, JSON.stringify({ ...JSON.parse(keys.open(context, row.sealed)), files }));
    }),
  );
  const store = await open();
  await upgradeStoredData(store);
  expect((await readRevision(store, { number: 1 }, 1)).files[0].content.length).toBe(limits.bytes + 1);
  expect(errors()).toEqual([expect.stringContaining(`${context}: Its comments are not masked`)]);
});

test.for([
  ["has yet to write, its deletion comes to wait for the rollout", [], ["rolled-out"]],
  ["has written, it goes on as it began", [{ state: "written" }], []],
])("if a running change %s", async ([, journal, waits]) => {
  const { id } = changeFor("hashed ConfigMap");
  const { open } = await oldDatabase(
    recordWith(({ Change, StepRun }) => {
      Change.find((row) => row.id === id).status = "running";
      StepRun.push(...journal.map((entry) => ({ ...StepRun[0], changeId: id, ...entry })));
    }),
  );
  const store = await open();
  await upgradeStoredData(store);
  const { phases } = await readDocument(store, { id, runNumber: 1 }, "plan");
  expect(phases.flatMap(({ end }) => end?.until ?? [])).toEqual(waits);
});

test("a guardrail's warning stands once, also on a scale that cannot be put to it again", async () => {
  const cs = await started();
  for (const reason of ["approved", "warned"]) {
    const { findings } = (await cs.read(changeFor(reason))).plan;
    expect(findings.filter(({ code }) => code === "guardrail")).toHaveLength(1);
  }
});

test("a change that was left progressing gets one more look, and each stack its first", async () => {
  const { open } = await oldDatabase(
    recordWith(({ Change }) => {
      for (const row of Change) row.healthCheckAt = null;
      Change[0].health = "progressing";
    }),
  );
  const [store, now] = [await open(), new Date(underWay.at)];
  expect(await dueForCheck(store, "healthCheckAt", now)).toMatchObject([changeFor("applied")]);
  expect(await dueStacks(store, "healthDueAt", now)).toHaveLength(4);
});

test("an upgrade that is interrupted keeps whole batches, goes on from there, and then does nothing", async () => {
  const { open, errors } = await oldDatabase();
  const store = await open();
  // The second batch fails as it is stored, after some of its documents.
  const { id: changeId } = changeFor("replanned");
  const data = { changeId, number: 1, digest: "", status: "", automatic: false, replacedAt: new Date() };
  await store.client.earlierRun.create({ data });
  await expect(upgradeStoredData(store, 3)).rejects.toThrow("Unique constraint");
  expect(await upgradedUpTo(store)).toBe(3);
  await store.client.earlierRun.deleteMany();

  await upgradeStoredData(store, 3);
  const rows = await store.client.changeDocument.findMany();
  await upgradeStoredData(store, 3);
  expect(await store.client.changeDocument.findMany()).toEqual(rows);
  expect([await upgradedUpTo(store), await unreadable(store), errors()]).toEqual([undefined, [], []]);
});

test("replicas that start together upgrade each change once", async () => {
  const { open, errors } = await oldDatabase();
  const first = await open();
  // Two connections to SQLite in one process would wait for each other without end.
  const second = first.database.provider === "sqlite" ? first : await open();
  await Promise.all([upgradeStoredData(first, 2), upgradeStoredData(second, 5)]);
  expect([await unreadable(first), errors(), await first.client.earlierRun.count()]).toEqual([[], [], 3]);
});

test("damaged rows are reported and left as they are, and stop nothing else", async () => {
  const { id } = changeFor("drain");
  const { open, errors } = await oldDatabase(
    recordWith(({ ChangeDocument, AuditEntry }) => {
      ChangeDocument.find((row) => row.changeId === id && row.kind === "plan").sealed = "damaged";
      AuditEntry.find((row) => row.action === "change.stale").details = "{";
    }),
  );
  const store = await open();
  await upgradeStoredData(store);
  const named = [expect.stringContaining(`plan of change ${id}`)];
  expect([await unreadable(store), errors()]).toEqual([named, named]);
  expect(await store.client.changeDocument.count({ where: { sealed: "damaged" } })).toBe(1);
  expect([await store.client.earlierRun.count(), (await verifyChain(store)).intact]).toEqual([3, false]);
});
