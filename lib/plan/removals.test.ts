import fc from "fast-check";
import { expect, test } from "vitest";
import { diffObjects } from "@/lib/diff/diff";
import { cart, planOf, scale } from "@/testing/plans";
import { assessRisk } from "./risk";

const nothing = "Nothing is removed, and no check gave a warning";

function riskOf(before, after, type = {}) {
  const step = scale(1, 2, { target: { ...cart, ...type }, before, after, fields: diffObjects(before, after) });
  const { risk, riskReasons } = assessRisk(planOf([step]));
  return `${risk}: ${riskReasons.join("; ")}`;
}

const app = { name: "app", image: "app:1" };
const proxy = { name: "proxy", image: "proxy:1", ports: [{ containerPort: 80 }], env: [{ name: "A", value: "1" }] };
const ports = (...numbers) => ({ ports: numbers.map((port) => ({ port })) });

test.each([
  [{ containers: [app, proxy] }, { containers: [app] }, "medium: It removes a container"],
  [{ containers: [app], initContainers: [proxy] }, { containers: [app] }, "medium: It removes a container"],
  [
    { containers: [proxy] },
    { containers: [{ name: "proxy", image: "x" }] },
    "medium: It removes a port and an environment variable",
  ],
  [{ volumes: [{ name: "data", emptyDir: {} }] }, {}, "medium: It removes a volume"],
  [ports(80, 81, 82), ports(80), "medium: It removes 2 ports"],
  [ports(80), ports(8080), "medium: It removes a port"],
  [
    { containers: [{ ...app, tty: true }] },
    { containers: [app] },
    "low: It removes a field, and no check gave a warning",
  ],
  [{ args: ["a", "b"] }, { args: ["a"] }, "low: It removes an entry of a list, and no check gave a warning"],
  [{ replicas: 6 }, { replicas: 1 }, "low: It removes 5 replicas, and no check gave a warning"],
  [{ rules: [{ verbs: ["get", "list"] }] }, { rules: [{ verbs: ["get"] }] }, "low: No check gave a warning"],
  [{ args: ["a"] }, { args: ["b", "a"] }, `low: ${nothing}`],
  [{ containers: [app, proxy] }, { containers: [proxy, { ...app, image: "app:2" }] }, `low: ${nothing}`],
])("%j to %j is %j", (before, after, expected) => {
  expect(riskOf({ spec: before }, { spec: after })).toBe(expected);
});

test("counts a Secret's keys without naming them", () => {
  const secret = { apiVersion: "v1", kind: "Secret" };
  expect(riskOf({ data: { a: "eA==", b: "eA==" } }, {}, secret)).toBe("medium: It removes 2 keys");
});

test("promises that nothing is removed when a field is added, and never when it is taken away", () => {
  const [map, word] = [
    fc.dictionary(fc.constantFrom("a", "b"), fc.jsonValue({ maxDepth: 2 })),
    fc.constantFrom("x", "env"),
  ];
  const value = fc.jsonValue({ maxDepth: 3 });
  fc.assert(
    fc.property(map, word, value, (rest, key, held) => {
      const [less, more] = [{ spec: rest }, { spec: { ...rest, [key]: held } }];
      expect(riskOf(less, more)).toContain(nothing);
      expect(riskOf(more, less)).toContain("It removes");
    }),
  );
});
