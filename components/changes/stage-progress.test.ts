import { expect, test } from "vitest";
import { progressOfStages } from "./stage-progress";

const stages = [
  { soak: "10m", parts: [{ key: "1.1" }, { key: "1.2" }] },
  { name: "live", parts: [{ key: "2.1" }] },
];
const written = { "1.1:end": "in-place", "1.2:end": "in-place" };
const soaking = { ...written, "1:healthy": "in-place", "1:soak": "waiting" };
const soaked = { ...soaking, "1:soak": "in-place" };
const all = { ...soaked, "2.1:end": "in-place" };
const frozen = 'Stage 2 (live) is held. The freeze "night" is on.';

function progress(waits, run) {
  const results = Object.entries(waits).map(([waitId, state]) => ({ waitId, state, at: "2030-01-01T12:00:00.000Z" }));
  return progressOfStages(stages, { status: "running", stage: 0, waits: results, ...run });
}

test.each([
  [undefined, {}, { status: "pending", stage: undefined }],
  ["verifying to-come", {}, { stage: undefined }],
  ["never-started never-started", {}, { status: "failed", stage: undefined }],
  ["writing to-come", { "1.1:end": "in-place" }, {}],
  ["stopped never-started", { "1.1:end": "skipped" }, { status: "cancelled" }],
  ["failed never-started", { ...written, "1.2:end": "failed" }, { status: "failed" }],
  ["awaiting-health to-come", { ...written, "1:healthy": "waiting" }, {}],
  ["awaiting-health to-come", { ...written, "1:healthy": "in-place" }, {}],
  ["soaking paused", soaking, { paused: true }],
  ["unproven never-started", soaking, { status: "cancelled" }],
  ["unhealthy never-started", { ...soaking, "1:soak": "failed" }, { status: "failed" }],
  ["done verifying", soaked, {}],
  ["done held", soaked, { statusDetail: frozen }],
  ["done never-started", soaked, { status: "stale" }],
  ["done awaiting-health", all, { stage: 1, status: "succeeded", health: "progressing" }],
  ["done unhealthy", all, { stage: 1, status: "succeeded", health: "degraded" }],
  ["done done", all, { stage: 1, status: "succeeded", health: "healthy" }],
])("the stages are %s (%#)", (states, waits, run) => {
  expect(
    progress(waits, run)
      ?.map(({ state }) => state)
      .join(" "),
  ).toBe(states);
});

test("a soak says when it ends, and a hold why", () => {
  expect(progress(soaking, { statusDetail: frozen })).toEqual([
    { state: "soaking", until: "2030-01-01T12:10:00.000Z" },
    { state: "held", why: 'The freeze "night" is on.' },
  ]);
});
