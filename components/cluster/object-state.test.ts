import { expect, test } from "vitest";
import { stateOf } from "./object-state";

const stalled = [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" }];

test.each([
  [{ replicas: 1 }, "good", "1 of 1 ready"],
  [{ replicas: 2 }, "warn", "1 of 1 ready, updating"],
  [{ replicas: 2, conditions: stalled }, "bad", "1 of 1 ready, stalled"],
])("a Deployment whose old Pod is ready looks fine only once its rollout is over: %j", (more, tone, label) => {
  const status = { readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1, ...more };
  expect(stateOf("Deployment", { spec: { replicas: 1 }, status })).toMatchObject({ tone, label });
});
