import fc from "fast-check";
import { expect, test } from "vitest";
import { healths } from "./change";
import { combine, endedDegraded, scheduled, superseded } from "./watch";

const is = (health, detail?) => ({ health, detail });
const [minute, hour] = [60_000, 3_600_000];

test.each([
  [["healthy", "unknown", "progressing", "degraded", "reverted"], [], "reverted"],
  [["healthy", "unknown", "progressing", "degraded"], [], "degraded"],
  [["healthy", "unknown", "progressing"], ["degraded"], "progressing"],
  [["healthy", "unknown"], ["healthy"], "unknown"],
  [["healthy"], ["healthy"], "healthy"],
  [["healthy"], ["progressing"], "superseded"],
  [["healthy"], [undefined], "superseded"],
  [[], [], "healthy"],
])("steps that are %j, beside overtaken ones that were %j, make a change %s", (watched, overtaken, health) => {
  const verdicts = (all) => all.map((each) => each && is(each));
  expect(combine(verdicts(watched), verdicts(overtaken)).health).toBe(health);
});

test("names the silent objects, up to ten", () => {
  const silent = Array.from({ length: 12 }, (_, i) => is("unknown", `${i}.`));
  expect(combine([is("healthy", "A note."), ...silent], []).detail).toBe("0. 1. 2. 3. 4. 5. 6. 7. 8. 9. And 2 more.");
});

test("an overtaken change keeps its fault, and nothing else that was under way", () => {
  const [broken, slow] = [superseded(is("degraded", "It crashed.")), superseded(is("progressing", "1 of 2."))];
  expect([broken.detail, slow.detail]).toEqual([
    expect.stringContaining("It crashed."),
    expect.stringMatching(/^A later/),
  ]);
  expect([broken, slow].map(({ health, detail }) => endedDegraded({ health, detail }))).toEqual([true, false]);
});

function watchToItsEnd(health, tookMs = 10) {
  let [ageMs, looks] = [0, 0];
  for (; ; looks += 1) {
    const next = scheduled(is(health), {
      ageMs,
      heldMs: ageMs,
      watchAfterHealthyMs: 5 * minute,
      tookMs,
      dueMs: undefined,
    });
    if (next.waitMs === undefined) return { ageMs, looks, health: next.health };
    ageMs += next.waitMs;
  }
}

test.each([
  ["healthy", 5 * minute, 80, "healthy"],
  ["unknown", hour, 350, "unknown"],
  ["degraded", 24 * hour, 750, "degraded"],
  ["progressing", 7 * 24 * hour, 10_500, "unknown"],
  ["reverted", 0, 1, "reverted"],
  ["superseded", 0, 1, "superseded"],
])("a change that stays %s is watched for %i ms, in fewer than %i looks, and ends %s", (health, ms, most, last) => {
  const end = watchToItsEnd(health);
  expect([end.ageMs, end.health]).toEqual([ms, last]);
  expect(end.looks).toBeLessThan(most);
});

test("no watch ends as progressing, or looks again without a pause that grows with the cost of a look", () => {
  const ms = fc.nat(30 * 24 * hour);
  fc.assert(
    fc.property(fc.constantFrom(...healths), ms, ms, fc.nat(5000), fc.nat(), (health, heldMs, more, tookMs, dueMs) => {
      const moment = { ageMs: heldMs + more, heldMs, watchAfterHealthyMs: 5 * minute, tookMs, dueMs };
      const next = scheduled(is(health), moment);
      if (next.waitMs === undefined) expect(next.health).not.toBe("progressing");
      else if (health === "progressing" && moment.ageMs < 6 * 24 * hour)
        expect(next.waitMs).toBeGreaterThanOrEqual(Math.max(400, tookMs * 4));
    }),
  );
});
