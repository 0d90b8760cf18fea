import { expect, test } from "vitest";
import { mayRunOn } from "./scheduling";

const requires = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const cores = (operator, value) => ({ matchExpressions: [{ key: "cores", operator, values: [value] }] });
const tainted = (effect) => ({ taints: [{ key: "gpu", value: "yes", effect }] });
const tolerating = (toleration) => ({ tolerations: [toleration] });

test.each([
  [{ nodeSelector: { cores: "8" } }, {}, true],
  [{ nodeSelector: { cores: "9" } }, {}, false],
  [requires(cores("Gt", "8"), cores("Lt", "10")), {}, true],
  [requires(cores("NotIn", "8")), {}, false],
  [requires({}), {}, false],
  [requires({ matchFields: [{ key: "metadata.name", operator: "In", values: ["one"] }] }), {}, true],
  [{}, tainted("NoSchedule"), false],
  [{}, tainted("PreferNoSchedule"), true],
  [tolerating({ key: "gpu", value: "yes" }), tainted("NoExecute"), true],
  [tolerating({ key: "gpu", value: "no" }), tainted("NoExecute"), false],
  [tolerating({ key: "gpu", operator: "Exists", effect: "NoSchedule" }), tainted("NoExecute"), false],
  [{}, { unschedulable: true }, false],
  [tolerating({ operator: "Exists" }), { unschedulable: true }, true],
  [{}, { taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }] }, true],
])("a Pod with %j may run on a node with %j: %s", (pod, spec, expected) => {
  expect(mayRunOn(pod, { metadata: { name: "one", labels: { cores: "8" } }, spec })).toBe(expected);
});
