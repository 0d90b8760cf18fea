import fc from "fast-check";
import { expect, test } from "vitest";
import { foldSteps } from "@/components/diff/folding";
import { describeSites, shareFindings, shareSteps, tellStages, unprovenIn, workOf } from "./stage-groups";

const clusterOf = { "1.1": "staging", "2.1": "eu", "2.2": "us", "3.1": "eu" };
const part = (key) => ({ key, cluster: clusterOf[key], title: "Release" });
const stages = [
  { name: "try", soak: "10m", parts: [part("1.1")] },
  { parts: [part("2.1"), part("2.2")] },
  { parts: [part("3.1")] },
];
const targetOf = (name, kind = "Deployment") => ({ apiVersion: "v1", kind, namespace: "shop", name });
function step(key, fields, { name = "web", kind, ...more } = {}) {
  const where = { id: `${key}:${name}`, part: key, cluster: clusterOf[key] };
  return { ...where, target: targetOf(name, kind), effect: "update", verified: true, fields, ...more };
}
const image = { path: "image", before: "1", after: "2" };
const replicas = { path: "spec.replicas", before: 4, after: 6 };
const release = ["1.1", "2.1", "2.2"];
const told = (shared) => shared.map(({ fields, sites, differs }) => [fields, describeSites(sites), differs]);

test("what every cluster gets is one step, and what only one gets stands apart", () => {
  const steps = [step("1.1", [image]), step("2.1", [replicas, image]), step("2.2", [image])];
  expect(told(shareSteps(steps, stages))).toEqual([
    [[image], "stage 1 on staging; stage 2 on eu, us", false],
    [[replicas], "stage 2 on eu", true],
  ]);
  expect(workOf({ stages, steps })[1]).toMatchObject([
    { clusters: ["eu"], beside: { stage: 0, cluster: "staging", differing: ["Deployment shop/web"] } },
    { clusters: ["us"], beside: { differing: [] } },
  ]);
});

test("a reader of whole documents gets one step only for documents that are the same", () => {
  const steps = release.map((key) => step(key, [image], { after: { replicas: key === "1.1" ? 1 : 4 } }));
  expect(shareSteps(steps, stages)).toHaveLength(1);
  expect(told(shareSteps(steps, stages, true))).toEqual([
    [[image], "stage 1 on staging", false],
    [[image], "stage 2 on eu, us", false],
  ]);
});

test.each([
  ["a Secret's values", () => ({ kind: "Secret" })],
  ["new Secrets", () => ({ kind: "Secret", effect: "create", after: {} })],
  ["new objects that differ", (key) => ({ effect: "create", after: { host: key } })],
])("%s are never said to be the same", (_, more) => {
  const steps = release.map((key) => step(key, [], more(key)));
  expect(shareSteps(steps, stages)).toHaveLength(3);
  expect(workOf({ stages, steps })[1].map(({ beside }) => beside.differing.length)).toEqual([1, 1]);
});

test("an object that only the earlier stage has is a difference too", () => {
  const steps = [step("1.1", [image]), step("1.1", [image], { name: "db" }), step("2.1", [image])];
  expect(workOf({ stages, steps })[1][0].beside.differing).toEqual(["Deployment shop/db"]);
});

test("writing an object again in one cluster is no difference between clusters", () => {
  const steps = [step("2.1", [image]), step("3.1", [replicas], { onTop: true })];
  expect(shareSteps(steps, stages)).toMatchObject([{ differs: false }, { differs: false, onTop: true }]);
  expect(workOf({ stages, steps: [step("1.1", [image]), ...steps] })[2][0].beside).toBeUndefined();
});

test("a repeated edit holds only objects that get it in the same places", () => {
  const steps = ["a", "b", "c"].flatMap((name) => [step("1.1", [image], { name }), step("2.1", [image], { name })]);
  const { edits } = foldSteps(shareSteps([...steps, step("2.2", [image], { name: "d" })], stages));
  expect(edits.map(({ steps, sites }) => [steps.length, describeSites(sites)])).toEqual([
    [3, "stage 1 on staging; stage 2 on eu"],
  ]);
});

test("each step can be put together again from the shared steps that stand for it, and is named by them", () => {
  const anyStep = fc.record({
    key: fc.constantFrom(...Object.keys(clusterOf)),
    name: fc.constantFrom("web", "db"),
    kind: fc.constantFrom("Deployment", "Deployment", "Secret"),
    effect: fc.constantFrom("update", "update", "create", "replace"),
    verified: fc.boolean(),
    fields: fc.shuffledSubarray([image, replicas, { path: "paused", after: true }]),
    after: fc.record({ host: fc.constantFrom("a", "b") }),
  });
  const anySteps = fc.uniqueArray(anyStep, { selector: ({ key, name }) => key + name, size: "large", maxLength: 8 });
  const sorted = (fields) => fields.map(({ path }) => path).sort();
  const holds = fc.property(anySteps, fc.boolean(), (drawn, whole) => {
    const steps = drawn.map(({ key, fields, ...more }) => step(key, fields, more));
    const shared = shareSteps(steps, stages, whole);
    expect(new Set(shared.map(({ id }) => id)).size).toBe(shared.length);
    for (const { id, part, cluster, target, effect, verified, fields, after } of steps) {
      const own = shared.filter(({ standsFor }) => standsFor.includes(id));
      expect(own).not.toEqual([]);
      expect(sorted(own.flatMap((one) => one.fields))).toEqual(sorted(fields));
      for (const one of own) {
        expect(one).toMatchObject({ target, effect, verified, ...((whole || effect !== "update") && { after }) });
        expect(one.sites).toContainEqual({ stage: Number(part[0]) - 1, cluster });
        expect(one.sites).toHaveLength(one.standsFor.length);
      }
    }
  });
  fc.assert(holds, { seed: 15, numRuns: 100 });
});

test("the same finding in several places is one, and unknown health is named with its stage", () => {
  const unknown = {
    code: "health-unknown",
    severity: "warning",
    message: "Silent.",
    target: targetOf("web", "Ingress"),
  };
  const at = (key, more) => ({ ...unknown, part: key, cluster: clusterOf[key], ...more });
  const whole = { code: "policy", severity: "blocker", message: "No." };
  const findings = [whole, at("2.2"), at("2.1", { message: "Mute." }), at("1.1")];
  expect(shareFindings(findings, stages).map(({ message, sites }) => [message, describeSites(sites)])).toEqual([
    ["No.", ""],
    ["Silent.", "stage 1 on staging; stage 2 on us"],
    ["Mute.", "stage 2 on eu"],
  ]);
  expect(stages.map((stage) => unprovenIn(stage, findings))).toEqual([["Ingress shop/web"], ["Ingress shop/web"], []]);
});

test("the order is told in a sentence a stage", () => {
  expect(tellStages(stages)).toBe(
    "Stage 1 (try) on staging, with a soak of 10m. Then stage 2 on eu, us. Then stage 3 on eu.",
  );
});
