import { expect, onTestFinished, vi } from "vitest";
import { verifyChain } from "@/lib/db/audit";
import { takeStackCheck } from "@/lib/db/stack-checks";
import { findInvitation } from "@/lib/db/invitations";
import { claim, takeCheck } from "@/lib/db/queue";
import { transaction } from "@/lib/db/store";
import { findToken } from "@/lib/db/tokens";
import { isHeld } from "@/lib/execution/hold";
import { startWorker } from "@/lib/execution/worker";
import { readSettings } from "@/lib/runtime/settings";
import { offerFirstAdmin } from "@/lib/services/accounts/join";
import { createToken } from "@/lib/services/accounts/tokens";
import { documentOfError } from "@/lib/services/app";
import { listAuditEntries } from "@/lib/services/audit/list";
import { listChanges } from "@/lib/services/changes/read";
import { callerOfCookie, callerOfToken } from "@/lib/services/web/authenticate";
import { eventStream } from "@/lib/services/web/streams";
import { startPostgres } from "@/sandbox/postgres";
import { admin, atFirstWrite, isWrite, test, writesThrough } from "@/testing/cluster-test";
import { configMap } from "@/testing/git";
import { email, eventually, install } from "@/testing/installation";
import { databaseVariables } from "@/testing/postgres";
import { replicaOf } from "@/testing/replica";
import { cookieHeaders, giveEveryoneThePassword, password } from "@/testing/sign-in";
import { connect, connectionSettings, takeWriteLock } from "./connection";

const stack = (space, name) => ({
  type: "stack-apply",
  namespace: space.name,
  stack: name,
  manifests: configMap(name),
});

function follow(caller) {
  const stream = { text: "", ended: false };
  const stop = new AbortController();
  const sink = new WritableStream({ write: (bytes) => void (stream.text += Buffer.from(bytes)) });
  eventStream(caller)
    .body.pipeTo(sink, { signal: stop.signal })
    .then(
      () => (stream.ended = true),
      () => {},
    );
  onTestFinished(() => stop.abort());
  return stream;
}

test("two replicas share the work, the live updates and one chain", async ({ cs, space, proxy }) => {
  const other = await replicaOf(cs.app);
  const [seen, hidden] = [cs.guest, cs.nobody].map(({ actor }) => follow({ ...other, actor }));
  const changes = await Promise.all(Array.from({ length: 10 }, (_, i) => cs.approved(stack(space, `s${i}`))));
  await eventually(() => changes.forEach(({ id }) => expect(seen.text).toContain(id)));

  // A replica runs eight changes at once, so all ten writes are under way only if both work.
  let release;
  const allSent = new Promise((resolve) => (release = resolve));
  let sent = 0;
  proxy.intercept(async (request) => {
    if (!isWrite(request)) return;
    if ((sent += 1) === changes.length) release();
    await allSent;
  });
  const worker = startWorker(other, { pollMs: 50 });
  cs.work();
  for (const change of changes) {
    const { timeline } = await cs.until(change, { status: "succeeded", health: "healthy" });
    const once = ["change.started", "change.health"];
    expect(timeline.map(({ action }) => action).filter((action) => once.includes(action))).toEqual(once);
  }
  await worker.stop();
  expect(writesThrough(proxy)).toHaveLength(changes.length);
  expect(hidden.text).not.toContain("event: change");
  expect(await verifyChain(other.store)).toMatchObject({ intact: true });

  await cs.stopWorkers();
  const stores = [cs.app.store, other.store];
  await other.store.client.change.updateMany({ data: { healthCheckAt: new Date(0) } });
  await other.store.client.stack.updateMany({ data: { driftDueAt: new Date(0) } });
  const id = { cluster: "sandbox", namespace: space.name, stack: "s0" };
  for (const take of [
    (store) => takeCheck(store, "healthCheckAt", changes[0].id),
    (store) => takeStackCheck(store, "driftDueAt", id),
  ]) {
    expect((await Promise.all(stores.map(take))).sort()).toEqual([false, true]);
  }
});

test("previews, pages and tokens wait for no other replica's transaction", async ({ cs, space }) => {
  const change = await cs.submit(stack(space, "a"));
  const { token } = await createToken(cs.developer, { name: "pipeline", days: 1 });
  await giveEveryoneThePassword(cs.app);
  const cookie = cookieHeaders(await cs.app.auth.signIn(email("admin"), password));
  const keys = { apiVersion: "v1", kind: "Secret", metadata: { name: "keys" }, stringData: { token: "a" } };
  await admin.post(space.core("secrets"), keys);
  // Its values are audited the first time only.
  const withSecret = { ...stack(space, "keys"), manifests: JSON.stringify(keys) };
  await cs.plan(withSecret);
  expect((await listAuditEntries(cs.admin, { action: "secret.compared" })).items).toHaveLength(1);
  const holder = await connect(connectionSettings(cs.app.settings.databaseUrl));
  onTestFinished(() => holder.end());
  await holder.query(`BEGIN; ${takeWriteLock}`);

  const pipeline = await callerOfToken(cs.app, `Bearer ${token}`);
  expect((await findToken(cs.app.store, { secret: token })).lastUsedAt).toBeInstanceOf(Date);
  // The first opens a window of the limit on plans, and the second counts in it.
  for (const name of ["b", "c"]) expect((await cs.plan(stack(space, name), cs.guest)).steps).toHaveLength(1);
  expect((await cs.plan(stack(space, "d"), pipeline)).steps).toHaveLength(1);
  expect((await cs.plan(withSecret)).steps).toHaveLength(1);
  const reader = await callerOfCookie(cs.app, cookie);
  expect((await listChanges(reader, { q: space.name })).items).toMatchObject([{ id: change.id }]);
  expect((await listAuditEntries(reader, { change: change.id })).items).toHaveLength(1);
  expect((await cs.read(change)).status).toBe("pending");

  const approval = cs.approve(change);
  const waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))";
  await eventually(async () => expect((await holder.query(waiting)).rowCount).toBe(1));
  await holder.query("COMMIT");
  expect((await approval).status).toBe("approved");
});

test("a replica whose clock is ahead does not take over a change that is running", async ({ cs, space }) => {
  const { id } = await cs.approved(stack(space, "a"));
  expect(await claim(cs.app.store, id, 60_000)).toBeDefined();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000 });
  expect(await claim(cs.app.store, id, 60_000).finally(vi.useRealTimers)).toBeUndefined();
});

test("replicas that know a freeze by different names say so once each", async ({ cs, space }) => {
  const change = await cs.approved(stack(space, "a"));
  const engines = [];
  for (const name of ["Old", "New"]) {
    await cs.configure({
      policy: { freezes: [{ name, from: "2000-01-01 00:00", until: "2100-01-01 00:00", timeZone: "UTC" }] },
    });
    const config = cs.app.config();
    engines.push({ ...cs.app, config: () => config });
  }
  for (let i = 0; i < 3; i += 1) {
    expect(await Promise.all(engines.map((engine) => isHeld(engine, change.id)))).toEqual([true, true]);
  }
  expect((await cs.read(change)).timeline.filter(({ action }) => action === "change.held")).toHaveLength(2);
});

test("the link for the first admin works whichever replica printed it, and is not stored in clear", async () => {
  const settings = readSettings(await databaseVariables());
  const [one, other] = [await replicaOf({ settings }), await replicaOf({ settings })];
  for (const link of [await offerFirstAdmin(one), await offerFirstAdmin(other)]) {
    const token = link.split("/").at(-1);
    expect(await findInvitation(one.store, { token })).toBeDefined();
    const { fact, invitation, auditEntry } = one.store.client;
    const rows = await Promise.all([fact.findMany(), invitation.findMany(), auditEntry.findMany()]);
    expect(JSON.stringify(rows)).not.toContain(token);
  }
});

test("when the database crashes during a run, requests get 503, and the run ends once it is back", async ({
  space,
  proxy,
}) => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const cs = await install({ kubeconfig: proxy.kubeconfig, databaseUrl: postgres.url });
  onTestFinished(cs.close);
  const change = await cs.approved(stack(space, "a"));
  const stream = follow(cs.admin);
  await giveEveryoneThePassword(cs.app);
  const cookie = cookieHeaders(await cs.app.auth.signIn(email("admin"), password));
  const statusOf = (request) => request.catch((error) => documentOfError(cs.app, error).status);

  const statuses = await new Promise((resolve) => {
    atFirstWrite(
      proxy,
      () =>
        new Promise((letThrough) => {
          let answers;
          const whileDown = async () => {
            letThrough();
            const requests = [
              cs.read(change),
              transaction(cs.app.store, async () => {}),
              callerOfCookie(cs.app, cookie),
              callerOfToken(cs.app, "Bearer cs_any"),
            ];
            answers = await Promise.all(requests.map(statusOf));
          };
          resolve(postgres.restart({ immediate: true, whileDown }).then(() => answers));
        }),
    );
    cs.work({ leaseMs: 1000 });
  });
  expect(statuses).toEqual([503, 503, 503, 503]);
  expect(await cs.finish(change)).toMatchObject({ status: "succeeded", results: [{ state: "written" }] });
  expect(writesThrough(proxy)).toHaveLength(1);
  await eventually(() => expect(stream.ended).toBe(true));
  expect(await verifyChain(cs.app.store)).toMatchObject({ intact: true });
});
