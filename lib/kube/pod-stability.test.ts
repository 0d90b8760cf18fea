import fc from "fast-check";
import { expect, test } from "vitest";
import { isUp, relapseIn, steadinessNow, steadinessSince } from "./pod-stability";

const epoch = Date.parse("2030-01-01T00:00:00Z");
const stamp = (second) => new Date(epoch + Math.floor(second) * 1000).toISOString();
const timingAt = (second) => ({
  now: epoch + second * 1000,
  stableMs: 15_000,
  graceMs: 15_000,
  longestLoopMs: 300_000,
});

/** A Pod as a kubelet reports it at `second`. Its container runs for each of `runs` in turn, with a growing back-off. */
function podAt(second, runs, { born = 0, skew = 0, uid = "a", list = "containerStatuses", revision = "1" } = {}) {
  let [startedAt, restartCount, lastState] = [born, 0, {}];
  let status;
  for (; ; restartCount += 1) {
    const finishedAt = startedAt + (runs[restartCount] ?? Infinity);
    if (second < finishedAt) {
      status = { ready: true, state: { running: { startedAt: stamp(startedAt + skew) } }, lastState, since: startedAt };
      break;
    }
    const times = { startedAt: stamp(startedAt + skew), finishedAt: stamp(finishedAt + skew) };
    lastState = { terminated: { reason: "Error", exitCode: 1, ...times } };
    startedAt = finishedAt + (restartCount === 0 ? 1 : Math.min(5 * 2 ** restartCount, 300));
    if (second < startedAt) {
      status = { ready: false, state: lastState, since: finishedAt };
      break;
    }
  }
  const { since, ...container } = status;
  return {
    metadata: { name: uid, uid, creationTimestamp: stamp(born), labels: { "pod-template-hash": revision } },
    spec: { initContainers: list === "initContainerStatuses" ? [{ name: "app", restartPolicy: "Always" }] : [] },
    status: {
      conditions: [{ type: "Ready", status: status.ready ? "True" : "False", lastTransitionTime: stamp(since + skew) }],
      [list]: [{ name: "app", restartCount, ...container }],
    },
  };
}

/** What each look finds, for a change that was written at second 0. */
function watch(seconds, podsAt) {
  let memory;
  return seconds.map((second) => {
    const [pods, at] = [podsAt(second), epoch + second * 1000];
    const watching = { writtenAt: epoch, readFrom: at, readUntil: at, inPlace: false, memory, digest: JSON.stringify };
    const seen = steadinessSince(pods, timingAt(second), watching);
    memory = seen.memory;
    return { second, memory, loop: seen.loop, steady: seen.waitMs === 0 && pods.every(isUp) };
  });
}
const every = (step, until, from = 0) => Array.from({ length: (until - from) / step + 1 }, (_, i) => from + i * step);
const always = (run) => Array(100).fill(run);

test("a container that never stays up for 15 s is never steady, whatever its node's clock says and whenever we look", () => {
  const gaps = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 20, maxLength: 60 });
  const list = fc.constantFrom("containerStatuses", "initContainerStatuses");
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 15 }),
      fc.integer({ min: -3600, max: 3600 }),
      gaps,
      list,
      (run, skew, gaps, list) => {
        let second = 0;
        const looks = watch(
          gaps.map((gap) => (second += gap)),
          (at) => [podAt(at, always(run), { skew, list })],
        );
        expect(looks.filter(({ steady }) => steady)).toEqual([]);
      },
    ),
  );
});

test.each([-3600, 0, 3600])("with a node's clock %i s off, a sound Pod is steady after 15 s", (skew) => {
  const looks = watch(every(1, 30), (at) => [podAt(at, [], { skew })]);
  expect(looks.find(({ steady }) => steady).second).toBe(15);
});

test.each([-3600, 0, 3600])("with a node's clock %i s off, a second crash is a loop, and stays one", (skew) => {
  const looks = watch(every(1, 900), (at) => [podAt(at, always(8), { skew })]);
  expect(looks.filter(({ loop }) => !loop).map(({ second }) => second)).toEqual(every(1, 16));
  expect(looks.at(-1).loop).toBe("Pod a keeps crashing: its container app exited with code 1");
});

test("one crash at start-up is no loop, and the Pod is steady once it has outlasted that run by 15 s", () => {
  const looks = watch(every(1, 40), (at) => [podAt(at, [2])]);
  expect(looks.some(({ loop }) => loop)).toBe(false);
  expect(looks.find(({ steady }) => steady).second).toBe(3 + 2 + 15);
});

test("a loop that ends is forgiven", () => {
  const last = watch(every(1, 90), (at) => [podAt(at, [2, 2, 2])]).at(-1);
  expect(last).toMatchObject({ steady: true, loop: undefined });
  expect(relapseIn([podAt(100, [2, 2, 2])], timingAt(100), last.memory)).toBeUndefined();
});

test("a container that crashes every minute is not steady again between its crashes", () => {
  const looks = watch(every(1, 900, 60), (at) => [podAt(at, always(60))]);
  expect(looks.some(({ steady }) => steady)).toBe(false);
});

test("an old Pod needs no wait, and its old crashes are not the change's", () => {
  const [first] = watch([0], (at) => [podAt(at, [5, 5, 5], { born: -3600 })]);
  expect(first).toMatchObject({ steady: true, loop: undefined });
});

test("nor are they when a rollback makes that Pod current again", () => {
  const bad = (at) => (at < 2 ? [podAt(at, [], { born: -60, uid: "b", revision: "2" })] : []);
  const looks = watch(every(1, 3), (at) => [podAt(at, [5, 5, 5], { born: -3600 }), ...bad(at)]);
  expect(looks.at(-1)).toMatchObject({ steady: true, loop: undefined });
});

test("an old Pod that is between two crashes is not steady", () => {
  const looks = watch(every(1, 200), (at) => [podAt(at, always(8), { born: -30 })]);
  expect([isUp(podAt(0, always(8), { born: -30 })), looks.some(({ steady }) => steady)]).toEqual([true, false]);
});

test("once healthy, one crash of the change's own Pod is a relapse, and only a loop of a later one", () => {
  const { memory } = watch(every(1, 20), (at) => [podAt(at, [60])]).at(-1);
  const relapse = (second, ...pods) => relapseIn(pods, timingAt(second), memory);
  expect(relapse(59, podAt(59, [60]))).toBeUndefined();
  expect(relapse(65, podAt(65, [60]))).toBe("Pod a has crashed: its container app exited with code 1");
  const later = { born: 30, uid: "b" };
  expect(relapse(50, podAt(50, [2], later))).toBeUndefined();
  expect(relapse(50, podAt(50, [2, 2], later))).toContain("Pod b keeps crashing");
  expect(relapse(50, podAt(50, [2, 2], { ...later, revision: "2" }))).toBeUndefined();
});

test("one look alone never calls steady a container that does not stay up for 15 s", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 15 }), fc.integer({ min: 0, max: 3600 }), (run, second) => {
      expect(steadinessNow([podAt(second, always(run))], timingAt(second)).waitMs).toBeGreaterThan(0);
    }),
  );
});

test("one look alone does not take the restarts for two new images for a loop", () => {
  const loopAt = (second, runs) => {
    const pod = podAt(second, runs);
    return steadinessNow([{ ...pod, metadata: { ...pod.metadata, generation: 3 } }], timingAt(second)).loop;
  };
  expect([loopAt(55, [20, 20]), loopAt(125, always(20))]).toEqual([undefined, expect.stringContaining("crashing")]);
});

test("one look alone waits for a young Pod, sees a loop between its crashes, and lets a rare crash pass", () => {
  const now = (second, runs) => steadinessNow([podAt(second, runs)], timingAt(second));
  expect([now(5, []).waitMs, now(15, []).waitMs]).toEqual([10_000, 0]);
  expect(now(30, always(8)).loop).toContain("keeps crashing");
  expect(now(7220, [3600, 3600])).toMatchObject({ loop: undefined, crash: expect.stringContaining("has crashed") });
  expect(now(7300, [3600, 3600])).toMatchObject({ crash: undefined, waitMs: 0 });
});
