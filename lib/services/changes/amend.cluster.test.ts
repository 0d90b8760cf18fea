import { expect } from "vitest";
import { mask } from "@/lib/kube/masking";
import { listAuditEntries } from "@/lib/services/audit/list";
import { offerRenderer } from "@/sandbox/programs/renderers";
import { configMapTemplate } from "@/testing/chart-files";
import { chartOf, secretIn, secretTemplate } from "@/testing/charts";
import { admin, atFirstWrite, codes, newSpace, test } from "@/testing/cluster-test";
import { email, grantsWith } from "@/testing/installation";
import { applied, configMap, object, stackOf } from "@/testing/stacks";
import { amendChange, previewAmendment } from "./amend";
import { rejectChange, withdrawChange } from "./control";
import { getChange, getProgress, getRun, listChanges, listComments } from "./read";
import { offerRevert, revertChange } from "./revert";
import { replanChange } from "./submit";

const amend = (who, { id }, intent, more = {}) =>
  amendChange(who, { id, intent: { cluster: "sandbox", ...intent }, ...more });
const secret = (name, stringData) => object("v1", "Secret", name, { stringData });
const listed = async (who, filter) => (await listChanges(who, filter)).items.map(({ number }) => number);

test("a rejected change is amended, and keeps each version with its reason and its rejection", async ({
  cs,
  space,
}) => {
  await space.deploy("cart", 0);
  const first = await cs.submit(space.scale("cart", 30));
  const { id } = first;
  await replanChange(cs.developer, { id });
  const rejection = { by: { name: "approver" }, comment: "Three will do." };
  expect(await rejectChange(cs.approver, { id, comment: rejection.comment })).toMatchObject({ rejection });
  expect(await getProgress(cs.viewer, { id })).toMatchObject({ rejection });
  await expect(amend(cs.guest, first, space.scale("cart", 3))).rejects.toThrow("Only its requester or an approver");
  await expect(amend(cs.developer, first, space.scale("gone", 3))).rejects.toMatchObject({ code: "blocked" });
  await expect(amend(cs.developer, first, space.scale("cart", 3), { digest: "x" })).rejects.toThrow(
    "since the preview",
  );

  const second = await amend(cs.developer, first, space.scale("cart", 3), { reason: "Fewer." });
  expect(second).toMatchObject({
    id,
    status: "pending",
    reason: "Fewer.",
    rejection: undefined,
    intent: { replicas: 3 },
  });
  const stale = amend(cs.developer, first, space.scale("cart", 4), { editedRun: 2 });
  await expect(stale).rejects.toThrow("developer has amended #1 since you began");
  const preview = await previewAmendment(cs.developer, { id, intent: second.intent });
  expect([preview.digest, preview.findings.filter(({ otherChange }) => otherChange)]).toEqual([second.plan.digest, []]);
  expect([await listed(cs.viewer, { q: "fewer" }), await listed(cs.viewer, { q: "needs it" })]).toEqual([[1], []]);
  const told = await cs.app.store.client.outboxMessage.findMany({ where: { type: "change.needs_review" } });
  expect(told.map(({ message }) => message.includes("It was amended"))).toEqual([false, false, true]);

  await cs.approve(await replanChange(cs.developer, { id }));
  await expect(amend(cs.developer, first, space.scale("cart", 4))).rejects.toThrow("this one is approved");
  const { runs } = await cs.finish(first);
  expect(await space.replicas("cart")).toBe(3);
  expect(runs).toMatchObject([
    { reason: first.reason, intent: { replicas: 30 }, rejection: undefined },
    { reason: first.reason, intent: { replicas: 30 }, status: "rejected", rejection },
    { reason: "Fewer.", intent: { replicas: 3 } },
    { reason: "Fewer.", status: "succeeded" },
  ]);
  expect(await getRun(cs.viewer, { id, number: 2 })).toEqual(runs[1]);
});

test("approvals are void, no amender approves, and it runs within the last one's grants", async ({ cs, space }) => {
  const policy = { approvals: 2 };
  await cs.configure({ policy });
  await space.deploy("cart", 0);
  const first = await cs.approve(await cs.submit(space.scale("cart", 1), { run: "manual" }));
  // The plan is the same, so only the time to run tells the two versions apart.
  const second = await amend(cs.second, first, first.intent, { run: "auto", digest: first.plan.digest });
  expect(second).toMatchObject({ approvals: [], amendedBy: { name: "second" }, requester: { name: "developer" } });
  await expect(cs.approve(first)).rejects.toMatchObject({ code: "digest-mismatch" });
  await replanChange(cs.developer, { id: first.id });
  await expect(cs.approve(first)).rejects.toMatchObject({ code: "digest-mismatch" });
  expect(await listed(cs.second, { view: "mine" })).toEqual([1]);

  const third = await amend(cs.shopkeeper, first, space.scale("cart", 2));
  for (const who of [cs.second, cs.shopkeeper]) await expect(cs.approve(third, who)).rejects.toThrow("You amended");
  expect(third.waitingFor.people).toEqual(["admin", "approver"]);
  const other = await newSpace();
  await expect(amend(cs.shopkeeper, first, other.scale("cart", 2))).rejects.toThrow("takes the requester role");

  await cs.approve(await cs.approve(third), cs.admin);
  await cs.configure({
    policy,
    grants: grantsWith(space.name).filter(({ users }) => users[0] !== email("shopkeeper")),
  });
  expect(await cs.finish(first)).toMatchObject({
    status: "failed",
    statusDetail: expect.stringMatching(/^shopkeeper/),
  });
  const fourth = await amend(cs.second, first, space.scale("cart", 2));
  await cs.configure({ policy, grants: grantsWith(space.name).filter(({ users }) => users[0] !== email("developer")) });
  await cs.approve(await cs.approve(fourth), cs.admin);
  expect((await cs.finish(first)).status).toBe("succeeded");
});

test("an approval that lands while the amendment is planned stands", async ({ cs, space, proxy }) => {
  await space.deploy("cart", 0);
  const first = await cs.submit(space.scale("cart", 1));
  proxy.intercept(async () => {
    proxy.intercept(undefined);
    atFirstWrite(proxy, () => ({ status: 403 }));
    await cs.finish(await cs.approve(first));
  });
  await expect(amend(cs.developer, first, space.scale("cart", 2))).rejects.toThrow("Someone else acted");
  expect(await cs.read(first)).toMatchObject({ status: "failed", intent: { replicas: 1 } });
});

test("a change that has moved is governed where it is, and seen only with a grant on both", async ({ cs, space }) => {
  const other = await newSpace();
  const grant = (name, role, { name: namespace }) => ({ role, users: [email(name)], namespaces: [namespace] });
  const grants = [grant("new", "approver", other), grant("both", "approver", other), grant("both", "viewer", space)];
  const rules = [{ name: "strict", match: { namespaces: [space.name] }, approvals: 2 }];
  await cs.configure({ grants: [...grantsWith(space.name), ...grants], policy: { rules } });
  const both = await cs.as("both");
  await space.deploy("cart", 0);
  const { id } = await cs.submit(space.scale("cart", 1), {}, cs.guest);
  const moved = await amend(cs.approver, { id }, stackOf(other, [configMap("a")]));
  expect(moved).toMatchObject({ type: "stack-apply", namespaces: [other.name], requiredApprovals: 1 });
  expect(moved.waitingFor.people).toEqual(["admin", "both", "second"]);
  for (const who of [cs.guest, await cs.as("new")]) {
    for (const read of [getChange, listComments]) await expect(read(who, { id })).rejects.toThrow("no such change");
    expect([await listed(who, {}), (await listAuditEntries(who, { change: id })).items]).toEqual([[], []]);
  }
  expect([await listed(both, { view: "review" }), await listed(both, { namespace: space.name })]).toEqual([[1], []]);
  expect((await cs.finish(await cs.approve(moved, both))).status).toBe("succeeded");
});

test("the policy approves a routine amendment, but not once a person has rejected the change", async ({
  cs,
  space,
}) => {
  await cs.configure({ policy: { rules: [{ name: "routine", match: { intents: ["restart"] }, automatic: true }] } });
  await space.deploy("cart", 1);
  const [one, two] = [await cs.submit(space.scale("cart", 2)), await cs.submit(space.scale("cart", 2))];
  await rejectChange(cs.approver, { id: two.id, comment: "Leave it alone." });
  expect((await amend(cs.developer, two, space.restart("cart"))).status).toBe("pending");
  expect((await replanChange(cs.developer, { id: two.id })).status).toBe("pending");
  expect(await amend(cs.developer, one, space.restart("cart"))).toMatchObject({ status: "approved", automatic: true });
});

test("a stack that failed halfway is amended, and reverted to what stood before", async ({ cs, space, proxy }) => {
  const version = (key) => stackOf(space, [configMap("a", { key }), configMap("b", { key })]);
  await applied(cs, version("1"));
  atFirstWrite(proxy, () => ({ status: 403 }), "configmaps/b");
  const failed = await cs.run(version("2"));
  expect(failed.results.map(({ state }) => state).sort()).toEqual(["failed", "written"]);
  await expect(amend(cs.developer, failed, { ...version("3"), stack: "other" })).rejects.toThrow("has written");
  await cs.finish(await cs.approve(await amend(cs.developer, failed, version("3"))));

  const revert = await revertChange(cs.developer, { id: failed.id, reason: "Back." });
  expect((await amend(cs.developer, revert, revert.intent, { reason: "Back, now." })).reverts.id).toBe(failed.id);
  await withdrawChange(cs.developer, { id: revert.id });
  const again = await revertChange(cs.developer, { id: failed.id, reason: "Back." });
  await expect(amend(cs.developer, revert, revert.intent)).rejects.toThrow(`#${again.number}, is already under way`);
  const plain = await amend(cs.developer, revert, version("4"));
  expect([plain.reverts, plain.title]).toEqual([undefined, expect.stringMatching(/^Apply stack/)]);
  await cs.finish(await cs.approve(again));
  for (const name of "ab") expect((await admin.get(space.core(`configmaps/${name}`))).data).toEqual({ key: "1" });
});

test("a revert undoes the version that wrote, and is refused where two did", async ({ cs, space, proxy }) => {
  await admin.post(space.core("configmaps"), configMap("a", { key: "1" }));
  const containers = [{ name: "app", image: "registry.example.com/app:1", envFrom: [{ configMapRef: { name: "a" } }] }];
  await space.deploy("cart", 0, { template: { metadata: { labels: { app: "cart" } }, spec: { containers } } });
  const setting = (key) => ({ type: "set-config", namespace: space.name, kind: "ConfigMap", name: "a", set: { key } });
  atFirstWrite(proxy, () => ({ status: 403 }), "deployments");
  const { id } = await cs.run({ ...setting("2"), restartConsumers: true });
  await amend(cs.developer, { id }, setting("3"));
  await withdrawChange(cs.developer, { id });
  const revert = await revertChange(cs.developer, { id, reason: "Back." });
  expect(revert.intent).toMatchObject({ set: { key: "1" }, restartConsumers: true });
  await withdrawChange(cs.developer, { id: revert.id });
  await cs.finish(await cs.approve(await amend(cs.developer, { id }, setting("3"))));
  expect((await offerRevert(cs.developer, { id })).why).toMatch("both before and after it was amended");
});

test("a mask keeps the value that was asked for, in the same Secret and nowhere else", async ({ cs, space }) => {
  for (const name of ["login", "other"]) await admin.post(space.core("secrets"), secret(name, { a: "old", b: "old" }));
  await admin.post(space.core("configmaps"), configMap("login"));
  const named = { namespace: space.name, kind: "Secret", name: "login" };
  const first = await cs.submit({ type: "set-config", ...named, set: { a: "hunter2", b: "hunter3" } });
  for (const moved of [{ name: "other" }, { kind: "ConfigMap" }, { set: { c: mask } }])
    await expect(amend(cs.second, first, { ...first.intent, ...moved })).rejects.toThrow("Write the value.");
  const second = await amend(cs.second, first, { ...first.intent, kind: "secrets", set: { a: mask, b: "typed" } });
  expect(JSON.stringify(await cs.finish(await cs.approve(second)))).not.toMatch(/hunter|aHVudGVy/);
  expect(await secretIn(space)).toEqual({ a: "hunter2", b: "typed" });

  const edit = await cs.submit({ type: "edit", ...named, patch: { data: { a: btoa("edited") } } });
  await cs.finish(
    await cs.approve(await amend(cs.second, edit, { ...edit.intent, patch: { stringData: { a: mask } } })),
  );
  expect(await secretIn(space)).toEqual({ a: "edited", b: "typed" });
});

test("in manifests too, and one that stood for the stack's value still does", async ({ cs, space }) => {
  await applied(cs, stackOf(space, [secret("login", { a: "old", b: "old" })]));
  const first = await cs.submit(stackOf(space, [secret("login", { a: "hunter2", b: mask })]));
  await applied(cs, stackOf(space, [secret("login", { a: "old", b: "rotated" })]));
  const masks = { a: mask, b: mask };
  const copies = [secret("copy", masks), secret("login", { c: mask }), configMap("login", masks)];
  for (const copy of copies)
    await expect(amend(cs.second, first, stackOf(space, [copy]))).rejects.toThrow("the value.");
  await amend(cs.second, first, first.intent);
  const third = await amend(cs.second, first, stackOf(space, [secret("login", masks), configMap("more")]));
  expect(JSON.stringify(await cs.finish(await cs.approve(third)))).not.toMatch(/hunter|aHVudGVy/);
  expect(await secretIn(space)).toEqual({ a: "hunter2", b: "rotated" });
});

test("and in a chart's values, whose upload is kept, and which no template may print", async ({ cs, space }) => {
  await offerRenderer("helm");
  const files = {
    "templates/a.yaml": secretTemplate("login", { password: ".Values.password" }),
    "templates/b.yaml": configMapTemplate("out", { key: "tpl .Values.text ." }),
  };
  const first = await cs.submit(await chartOf(space, files, { password: "hunter2-hunter2", text: "one" }));
  const saying = (text) => ({ ...first.intent, values: first.intent.values.replace("one", JSON.stringify(text)) });
  expect(first.intent).toMatchObject({ chart: { archive: "" }, values: expect.stringContaining(mask) });
  const printing = await previewAmendment(cs.second, { id: first.id, intent: saying("{{ .Values.password }}") });
  expect(codes(printing)).toEqual(["blocker secret-exposed"]);
  await amend(cs.second, first, saying("two"));
  const done = await cs.finish(await cs.approve(await amend(cs.second, first, saying("three"))));
  expect(JSON.stringify([printing, done])).not.toMatch(/hunter|aHVudGVy/);
  expect(await secretIn(space)).toEqual({ password: "hunter2-hunter2" });
  expect((await admin.get(space.core("configmaps/out"))).data).toEqual({ key: "three" });
}, 300_000);
