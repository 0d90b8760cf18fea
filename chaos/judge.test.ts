import { expect, test } from "vitest";
import { judge } from "./judge";

const step = (kind, name) => ({ id: `${kind}/${name}`, target: { kind, name } });
const steps = [step("Deployment", "cart"), step("Job", "backup-manual-xxxxxx")];
const write = (resource, name) => ({ changeId: "one", resource, name, at: 200 });

function evidence() {
  return {
    memories: [
      { id: "one", plan: { steps }, releasedAt: 100, acknowledged: ["change.approved"], mayEndAs: ["succeeded"] },
    ],
    changes: [
      {
        id: "one",
        status: "succeeded",
        plan: { steps },
        results: steps.map(({ id }) => ({ stepId: id, state: "written" })),
        timeline: [{ action: "change.approved", details: {} }],
      },
    ],
    writes: [write("deployments", "cart"), write("jobs", "backup-manual-a1b2c3")],
    refusedAt: [],
  };
}

const brokenIn = (facts) => Object.entries(judge(facts)).flatMap(([promise, faults]) => (faults.length ? promise : []));

test("finds nothing wrong with a change that wrote each step once", () => {
  expect(brokenIn(evidence())).toEqual([]);
});

test.each([
  ["a write that names no change", ({ writes }) => writes.push({ ...writes[0], changeId: undefined }), "unapproved"],
  ["a write that was not in the plan", ({ writes }) => writes.push(write("deployments", "other")), "unapproved"],
  ["a write before the approval", ({ writes }) => (writes[0].at = 99), "unapproved"],
  ["a write by a change that nobody approved", ({ memories }) => delete memories[0].releasedAt, "unapproved"],
  ["a second write to one target", ({ writes }) => writes.push(writes[0]), "repeated"],
  ["a second Job under another name", ({ writes }) => writes.push(write("jobs", "backup-manual-d4e5f6")), "repeated"],
  ["a request stored twice", ({ changes }) => changes.push({ ...changes[0], id: "two" }), "repeated"],
  ["a change that is gone", ({ changes }) => changes.pop(), "lost"],
  ["an approval that is gone", ({ changes }) => changes[0].timeline.pop(), "lost"],
  ["an approved change that never ran", ({ changes }) => (changes[0].status = "approved"), "lost"],
  ["a change that still runs", ({ changes }) => (changes[0].status = "running"), "running"],
  ["a success that wrote too little", ({ writes }) => writes.pop(), "misreported"],
  ["a write that the change does not own up to", ({ changes }) => changes[0].results.pop(), "misreported"],
])("finds %s", (_, spoil, promise) => {
  const facts = evidence();
  spoil(facts);
  expect(brokenIn(facts)).toEqual([promise]);
});

test.each([
  ["delete migrate, create migrate, create app", []],
  ["delete migrate, create migrate, delete migrate, create migrate, create app", ["repeated"]],
  ["delete migrate, create app, create migrate", ["unapproved"]],
  ["create migrate, create app, delete app", ["unapproved"]],
])("of a hook that is made anew, the writes %j break %j", (told, broken) => {
  const facts = evidence();
  const planned = [{ ...step("Job", "migrate"), effect: "replace", hook: { event: "PreSync" } }, step("Job", "app")];
  facts.memories[0].plan.steps = facts.changes[0].plan.steps = planned;
  facts.changes[0].results = planned.map(({ id }) => ({ stepId: id, state: "written" }));
  facts.writes = told
    .split(", ")
    .map((words) => ({ ...write("jobs", words.split(" ")[1]), verb: words.split(" ")[0] }));
  expect(brokenIn(facts)).toEqual(broken);
});

/** Its second stage fails, its third is never written, and a revert undoes the first two. */
function revertedSequence() {
  const staged = (...names) =>
    names.map((name, i) => ({ ...step("ConfigMap", name), id: `${i + 1}.1:${name}`, part: `${i + 1}.1` }));
  const results = (written) => written.map(({ id }) => ({ stepId: id, state: "written" }));
  const time = (ms) => new Date(ms).toISOString();
  const plan = {
    steps: staged("a", "b", "c"),
    stages: [{ soak: "1s" }],
    wayBack: { plan: { steps: staged("c", "b", "a") } },
  };
  const timeline = [
    { action: "change.failed", at: time(2000), details: {} },
    { action: "change.way-back", at: time(3000), details: {} },
  ];
  const back = { steps: staged("b", "a") };
  const sent = (changeId, name, at) => ({ changeId, resource: "configmaps", name, at });
  return {
    memories: [
      {
        id: "one",
        plan,
        releasedAt: 100,
        acknowledged: [],
        mayEndAs: ["failed", "cancelled"],
        failsAt: 1,
        isAsBefore: true,
      },
    ],
    changes: [
      { id: "one", status: "failed", plan, results: results(staged("a", "b")), timeline },
      {
        id: "back",
        reverts: { id: "one" },
        status: "succeeded",
        createdAt: time(3000),
        plan: back,
        results: results(back.steps),
        timeline: [],
      },
    ],
    writes: [sent("one", "a", 200), sent("one", "b", 1200), sent("back", "b", 3100), sent("back", "a", 3200)],
    refusedAt: [],
  };
}

function withoutRevert(facts, refusedAt) {
  facts.changes.pop();
  facts.writes.splice(2);
  facts.refusedAt.push(refusedAt);
}

function leftPending({ changes, writes }) {
  Object.assign(changes[1], { status: "pending", results: [] });
  writes.splice(2);
}

test.each([
  ["nothing amiss", () => {}, []],
  ["a soak cut short", ({ writes }) => (writes[1].at = 1199), ["early"]],
  ["a stage after one that failed", ({ memories }) => (memories[0].failsAt = 0), ["early"]],
  ["a revert that takes the oldest stage first", ({ writes }) => writes.push(...writes.splice(2, 1)), ["early"]],
  ["a revert that writes twice", ({ writes }) => writes.push(writes[3]), ["repeated"]],
  ["a pending revert that writes", ({ changes }) => (changes[1].status = "pending"), ["unapproved", "reverts"]],
  ["no revert", (facts) => withoutRevert(facts, 1999), ["reverts"]],
  ["no revert, since the cluster refused it", (facts) => withoutRevert(facts, 2500), []],
  ["a revert that waits for no reason", leftPending, ["reverts"]],
  [
    "a second revert",
    ({ changes }) => changes.push({ ...changes[1], id: "again", status: "stale", results: [] }),
    ["reverts"],
  ],
  ["a revert of a cancelled change", ({ changes }) => (changes[0].status = "cancelled"), ["reverts"]],
  ["a revert that was not reviewed", ({ memories }) => memories[0].plan.wayBack.plan.steps.pop(), ["reverts"]],
  ["a revert over someone's write", ({ memories }) => (memories[0].overwrittenAt = 1500), ["reverts"]],
  ["a revert that leaves other values", ({ memories }) => (memories[0].isAsBefore = false), ["reverts"]],
])("of a sequence that is reverted, judges %s", (_, spoil, broken) => {
  const facts = revertedSequence();
  spoil(facts);
  expect(brokenIn(facts)).toEqual(broken);
});
