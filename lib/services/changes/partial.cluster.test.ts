import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { startNotifier } from "@/lib/notifications/notifier";
import { exportAudit, listAuditEntries } from "@/lib/services/audit/list";
import { openApiDocument } from "@/lib/services/openapi/document";
import { getRevision, getStack, listStacks } from "@/lib/services/stacks/describe";
import { admin, atFirstWrite } from "@/testing/cluster-test";
import { email, eventually, grantsWith } from "@/testing/installation";
import { workload } from "@/testing/objects";
import { checkerOf } from "@/testing/openapi";
import { signingSecret, startReceiver } from "@/testing/receiver";
import { test } from "@/testing/two-clusters";
import { amendChange } from "./amend";
import { findCause } from "./cause";
import { listPeople } from "./comments";
import { cancelChange, commentOnChange, rejectChange } from "./control";
import { watchChanges } from "./events";
import { getChange, getOutline, getProgress, getRun, listChanges, listComments, listPlaces } from "./read";
import { revertChange } from "./revert";

const stack = (space, cluster, name) => ({
  type: "stack-apply",
  cluster,
  namespace: space.name,
  stack: name,
  manifests: stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { value: name } }),
});
const grantsFor = (space) => [
  ...grantsWith(space.name),
  { role: "approver", users: [email("tester")], clusters: ["staging"] },
];
const faultsOf = checkerOf(JSON.parse(JSON.stringify(openApiDocument())));
const numbers = async (who, filter) => (await listChanges(who, filter)).items.map(({ number }) => number);
const exported = async (who, input) => {
  let text = "";
  for await (const part of exportAudit(who, input).text) text += part;
  return text;
};

test("someone who may see one cluster gets its parts of a sequence, and no word of the others", async ({
  cs,
  space,
  proxy,
}) => {
  const grants = grantsFor(space);
  const rules = [{ name: "hush-rule", match: { clusters: ["sandbox"] }, approvals: 1 }];
  await cs.configure({ grants, policy: { rules } });
  const tester = await cs.as("tester");
  const heard = new Set();
  onTestFinished(watchChanges(tester, (events) => events.forEach(({ id }) => heard.add(id))));
  await space.deploy("hush-web", 1);
  const own = stack(space, "staging", "settings");
  const hidden = (name) => stack(space, "sandbox", name);
  const unseen = await cs.submit({ type: "sequence", stages: [{ intents: [hidden("hush-alone")] }] });

  // The first version has a hidden part under the key that the second gives to the visible one.
  const first = await cs.submit({
    type: "sequence",
    stages: [{ intents: [own] }, { intents: [hidden("hush-a"), hidden("hush-b")] }],
  });
  const { id, number } = first;
  await rejectChange(cs.approver, { id, comment: "Not hush-b." });
  const stages = [
    { name: "hush-first", intents: [hidden("hush-a")] },
    { name: "hush-mixed", intents: [hidden("hush-b"), own] },
    { name: "hush-last", intents: [{ ...space.scale("hush-web", 0), cluster: "sandbox" }] },
  ];
  const change = await amendChange(cs.developer, { id, intent: { type: "sequence", stages } });
  await commentOnChange(cs.approver, { id, comment: "And hush-web?" });
  await cs.submit(own);

  async function readAll(isApplied = false) {
    const answers = {
      "/changes/{id}": await getChange(tester, { id }),
      "/changes/{id}/outline": await getOutline(tester, { id }),
      "/changes/{id}/progress": await getProgress(tester, { id }),
      "/changes/{id}/runs/{number}": await getRun(tester, { id, number: 1 }),
      "/changes/{id}/cause": await findCause(tester, { id }),
      "/changes": await listChanges(tester, {}),
      "/stacks": await listStacks(tester, {}),
      "/audit": await listAuditEntries(tester, {}),
    };
    for (const [path, answer] of Object.entries(answers))
      expect(faultsOf.answer(`GET ${path}`, 200, JSON.parse(JSON.stringify(answer))), path).toEqual([]);
    const stackId = { cluster: "staging", namespace: space.name, stack: "settings" };
    const others = [
      await getRun(tester, { id, number: 2 }),
      await getChange(tester, { id: answers["/changes"].items[0].id }),
      await listPlaces(tester),
      await exported(tester, { format: "csv" }),
      isApplied && [await getStack(tester, stackId), await getRevision(tester, { ...stackId, number: 1 })],
    ];
    expect(JSON.stringify([answers, others]).match(/.{0,80}(hush|sandbox|production).{0,40}/g)).toBeNull();
    return answers;
  }

  const pending = await readAll();
  expect(pending["/changes/{id}"]).toMatchObject({
    partial: true,
    status: "pending",
    title: expect.stringMatching(/^Apply stack .*settings/),
    risk: "low",
    clusters: ["staging"],
    intent: { stages: [{ intents: [{ stack: "settings" }] }] },
    plan: { stages: [{ parts: [{ key: "1.1", intents: [0] }] }], steps: [{ part: "1.1", cluster: "staging" }] },
  });
  expect(change.risk).not.toBe("low");
  expect(pending["/changes/{id}/runs/{number}"].plan.steps).toMatchObject([{ target: { name: "settings" } }]);
  for (const permission of Object.values(pending["/changes/{id}"].actions))
    expect(permission).toMatchObject({ allowed: false, why: expect.stringContaining("only a part") });
  await expect(cs.approve(change, tester)).rejects.toThrow("only a part");
  await expect(commentOnChange(tester, { id, comment: "Hello." })).rejects.toThrow("only a part");
  for (const read of [listComments, listPeople]) await expect(read(tester, { id })).rejects.toThrow("only a part");
  await expect(getChange(tester, { id: unseen.id })).rejects.toThrow("no such change");

  for (const filter of [{ q: "hush" }, { q: "scale" }, { cluster: "sandbox" }, { view: "review" }]) {
    expect(await numbers(tester, filter)).not.toContain(number);
    expect(await numbers(cs.approver, filter)).toContain(number);
  }
  for (const filter of [{ q: "apply configmap settings" }, { cluster: "staging", namespace: space.name }])
    for (const who of [tester, cs.approver]) expect(await numbers(who, filter)).toContain(number);
  expect((await listAuditEntries(cs.viewer, { cluster: "staging", change: id })).items).not.toEqual([]);
  expect(await exported(cs.viewer, { format: "csv", cluster: "staging" })).toContain('"sandbox\nstaging"');

  // The last stage finds its object changed, so the sequence fails with words about a hidden part.
  atFirstWrite(
    proxy,
    async () => void (await admin.patch(space.apps("deployments/hush-web"), { spec: { replicas: 2 } })),
    "hush-a",
  );
  const failed = await cs.finish(await cs.approve(change));
  expect([failed.status, failed.statusDetail]).toEqual(["failed", expect.stringContaining("hush-web")]);
  const ended = await readAll(true);
  const { results, plan, stage } = ended["/changes/{id}"];
  expect([results.map(({ stepId }) => stepId), stage]).toEqual([plan.steps.map((step) => step.id), 0]);
  expect(ended["/stacks"].items).toMatchObject([{ partDone: true, lastChange: { id, partial: true } }]);
  await eventually(() => expect(heard).toContain(id));
  expect(heard).not.toContain(unseen.id);

  await revertChange(cs.developer, { id, reason: "Since hush-web failed." });
  const [revert] = (await readAll(true))["/changes"].items;
  expect(revert).toMatchObject({ number: number + 2, partial: true });
});

test("a sequence at a gate names the cluster of what holds it up, and a hold is notified", async ({
  cs,
  space,
  staging,
}) => {
  const remote = await startReceiver();
  onTestFinished(remote.stop);
  for (const [name, text] of Object.entries({ all: `${remote.url}/all/`, one: `${remote.url}/one/`, signingSecret }))
    await writeFile(join(cs.app.settings.dataDir, name), text);
  const hook = { format: "webhook", secretFile: "signingSecret", events: ["change.held"] };
  const receivers = [
    { ...hook, name: "one", urlFile: "one", clusters: ["staging"] },
    { ...hook, name: "all", urlFile: "all" },
  ];
  const always = { from: "2020-01-01T00:00", until: "2099-01-01T00:00", timeZone: "UTC" };
  const freezes = [{ name: "hush-sale", ...always, match: { clusters: ["sandbox"] } }];
  await cs.configure({ grants: grantsFor(space), notifications: { receivers }, policy: { freezes } });
  const tester = await cs.as("tester");
  cs.work();

  const stages = [{ intents: [stack(space, "staging", "settings")] }, { intents: [stack(space, "sandbox", "hush")] }];
  const held = await cs.approved({ type: "sequence", stages });
  onTestFinished(startNotifier(cs.app, { pollMs: 10 }).stop);
  await eventually(() => expect(remote.at("all")).toHaveLength(1));
  expect(remote.received.map(({ json }) => json)).toMatchObject([
    { type: "change.held", data: { detail: expect.stringMatching(/^Stage 2 is held.*hush-sale/) } },
  ]);
  await cancelChange(cs.developer, { id: held.id });
  await cs.until(held, { status: "cancelled" });
  const stacks = await listStacks(tester, {});
  expect(stacks.items).toMatchObject([{ partDone: true, lastChange: { status: "cancelled" } }]);
  expect(JSON.stringify([stacks, await getChange(tester, { id: held.id })])).not.toMatch(/hush|sandbox/);

  // No node takes this Pod, so the second stage never becomes healthy.
  await cs.configure({ grants: grantsFor(space) });
  const stuck = workload("Deployment", "web", { replicas: 0 });
  stuck.spec.template.spec.nodeSelector = { disk: "none" };
  await staging.admin.post(space.apps("deployments"), stuck);
  const waiting = await cs.approved({
    type: "sequence",
    stages: [stages[1], { intents: [{ ...space.scale("web", 1), cluster: "staging" }], soak: "1m" }],
  });
  await cs.until(waiting, { stage: 1, statusDetail: expect.stringMatching(/has yet to be healthy/) });
  for (const who of [cs.viewer, tester])
    expect(await findCause(who, { id: waiting.id })).toMatchObject({
      total: 1,
      items: [{ cluster: "staging", target: { name: "web" } }],
    });
});
