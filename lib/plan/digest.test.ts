import fc from "fast-check";
import { expect, test } from "vitest";
import { cart, finding, marked, planOf, scale } from "@/testing/plans";
import { digestText as partsOf } from "./digest";

const digestText = (cluster, plan) => [...partsOf(cluster, plan)].join("");
const textOf = (step, findings = []) => digestText("prod", planOf([step], findings));

test("covers the cluster, the target, its UID, the effect and both values", () => {
  const changes = [{}, { target: { ...cart, namespace: "bank" } }, { basis: { uid: "second" } }, { effect: "replace" }];
  const texts = [
    ...changes.map((more) => textOf(scale(2, 5, more))),
    ...[scale(3, 5), scale(2, 6), scale(2, "5"), scale(2, null), scale(2, undefined)].map((step) => textOf(step)),
    digestText("test", planOf([scale(2, 5)])),
    digestText("prod", { ...planOf([scale(2, 5)]), clusterIdentity: "rebuilt" }),
  ];
  expect(new Set(texts).size).toBe(11);
});

test("leaves out findings, versions, and values that move by themselves", () => {
  const later = { basis: { uid: "first", resourceVersion: "9" }, target: { ...cart, apiVersion: "apps/v2" } };
  expect(textOf(scale(2, 5, later), [finding("warning", "a")])).toBe(textOf(scale(2, 5)));
  expect(textOf(marked(scale(2, 5), { autoscaled: true }))).toBe(textOf(marked(scale(3, 5), { autoscaled: true })));
  expect(textOf(marked(scale(2, 5), { deferred: true }))).toBe(textOf(marked(scale(2, 6), { deferred: true })));
});

test("stays the same from release to release, also for a drain and an autoscaled count", () => {
  const eviction = (match) => ({ ...scale(1, 0), operation: { verb: "evict", match } });
  const steps = [eviction("b"), marked(scale(2, 5), { autoscaled: true }), eviction("a")];
  expect(digestText("prod", { steps, clusterIdentity: "uid" })).toBe(
    '["prod","uid",[["apps/Deployment/shop/cart","first","update",[{"after":5,"at":["spec","replicas"]}]],"a","b"]]',
  );
});

test("tells neighbouring 64-bit integers apart", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n }), (n) => textOf(scale(0, n)) !== textOf(scale(0, n + 1n))),
  );
});
