import { expect, test } from "vitest";
import { parseTarget } from "@/lib/kube/target";
import { oldObjectStepId } from "@/lib/plan/attempt";
import type { StepView } from "@/lib/wire/plans";
import { runRows } from "./run-rows";

function step(effect: StepView["effect"], kind: string, name: string): StepView {
  return { id: name, target: parseTarget({ apiVersion: "v1", kind, name }), effect, verified: true, fields: [] };
}

test("lists a run by stage, and does not count a replace as done when only its old object is gone", () => {
  const steps = [
    step("delete", "ConfigMap", "unused"),
    step("replace", "Service", "web"),
    step("unchanged", "Secret", "keys"),
    step("create", "ConfigMap", "settings"),
  ];
  const results = ["settings", oldObjectStepId("web")].map((stepId) => ({ stepId, state: "written" as const, at: "" }));
  expect(runRows(steps, results)).toMatchObject([
    { stage: 1, kinds: ["ConfigMap"], done: 1, total: 1 },
    { step: { id: "settings" } },
    { stage: 2, kinds: ["Service"], done: 0, total: 1 },
    { step: { id: "web" }, result: undefined, old: { state: "written" } },
    { stage: 3, done: 0 },
    { step: { id: "unused" } },
  ]);
});
