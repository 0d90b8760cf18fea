import { expect, inject } from "vitest";
import { breakGlass } from "@/lib/services/changes/approve";
import { listChanges } from "@/lib/services/changes/read";
import { submitChange } from "@/lib/services/changes/submit";
import { atFirstWrite, test } from "@/testing/cluster-test";
import { configMap, stackOf } from "@/testing/stacks";

const supersede = true;
const release = (space, version: string | number, more = {}) =>
  stackOf(space, [configMap("settings", { version: String(version) })], more);
const link = ({ id, number }) => ({ id, number });
const overlaps = ({ plan }) => plan.findings.flatMap(({ otherChange }) => otherChange?.id ?? []);

test("withdraws the requester's waiting proposals for the stack, and no others", async ({ cs, space, proxy }) => {
  await cs.configure({
    clusters: [
      { name: "sandbox", kubeconfig: proxy.kubeconfig },
      { name: "other", context: "sandbox", kubeconfig: inject("sandbox").kubeconfig },
    ],
    policy: { breakGlass: [{ groups: ["on-call"] }] },
    grants: [
      { role: "requester", users: [cs.developer.actor.email, cs.guest.actor.email], groups: ["on-call"] },
      { role: "admin", users: [cs.approver.actor.email, cs.admin.actor.email] },
    ],
  });
  const developer = await cs.as("developer");
  const submit = (intent: object, more = {}) => cs.submit(intent, more, developer);
  const colleagues = await cs.submit(release(space, "theirs"), {}, cs.guest);
  const urgent = await submit(release(space, "urgent"));
  await breakGlass(await cs.as("responder", ["on-call"]), {
    id: urgent.id,
    digest: urgent.plan.digest,
    reason: "Down.",
  });
  const otherStack = await submit(stackOf(space, [configMap("other")], { stack: "other" }));
  const otherCluster = await submit(release(space, 1, { cluster: "other" }));
  // More than the overlaps that a plan names, so that they could crowd out the colleague's.
  const earlier = [await cs.approve(await submit(release(space, 0), { run: "manual" }))];
  for (const version of [1, 2, 3, 4]) earlier.push(await submit(release(space, version)));

  const latest = await submit(release(space, 5), { supersede });

  expect(latest.supersedes).toEqual(earlier.map(link));
  expect(overlaps(latest)).toEqual([urgent.id, colleagues.id]);
  const told = latest.timeline.filter(({ action }) => action === "change.supersedes");
  expect(told.map(({ details }) => details.otherId)).toEqual(earlier.map(({ id }) => id));
  for (const change of await Promise.all(earlier.map(cs.read))) {
    const statusDetail = `Superseded by #${latest.number}.`;
    expect(change).toMatchObject({ status: "withdrawn", statusDetail, supersededBy: link(latest) });
    expect(change.timeline.at(-1)).toMatchObject({ action: "change.superseded", actor: { name: "developer" } });
  }
  const spared = await Promise.all([colleagues, urgent, otherStack, otherCluster].map(cs.read));
  expect(spared.map(({ status }) => status)).toEqual(["pending", "approved", "pending", "pending"]);
});

test("leaves a change that has started", async ({ cs, space, proxy }) => {
  const first = await cs.approved(release(space, 1));
  let second;
  atFirstWrite(proxy, async () => void (second = await cs.submit(release(space, 2), { supersede })));
  expect(await cs.finish(first)).toMatchObject({ status: "succeeded" });
  expect([second.supersedes, overlaps(second)]).toEqual([[], [first.id]]);
});

test("leaves one open change when pipelines submit at once", async ({ cs, space }) => {
  await cs.submit(release(space, 0));
  const all = await Promise.all([1, 2, 3, 4].map((version) => cs.submit(release(space, version), { supersede })));
  const { items } = await listChanges(cs.developer, {});
  expect(items.map(({ status }) => status)).toEqual(["pending", ...Array(4).fill("withdrawn")]);
  expect(all.flatMap(overlaps)).toEqual([]);
});

test("withdraws nothing for a repeat, or for a request that is refused", async ({ cs, space }) => {
  const input = { intent: { cluster: "sandbox", ...release(space, 1) }, reason: "A release.", supersede };
  const first = await submitChange(cs.developer, input, "job-1");
  const second = await cs.submit(release(space, 2), { supersede });

  expect(await submitChange(cs.developer, input, "job-1")).toMatchObject({ id: first.id, status: "withdrawn" });
  for (const [intent, more, refusal] of [
    [stackOf(space, "kind: ["), {}, { code: "blocked" }],
    [release(space, 3), { digest: "another" }, { code: "digest-mismatch" }],
    // This one is refused inside the transaction, after the withdrawal.
    [release(space, 3), { breakGlass: true }, { code: "forbidden" }],
    [space.restart("web"), {}, { message: expect.stringMatching(/applies or deletes a stack.*a restart request/) }],
  ]) {
    await expect(cs.submit(intent, { supersede, ...more })).rejects.toMatchObject(refusal);
  }
  expect(await cs.read(second)).toMatchObject({ status: "pending", supersededBy: undefined });
});
