import { expect, test } from "vitest";
import { cart, finding, planOf, scale } from "@/testing/plans";
import { assessRisk, needsAdmin } from "./risk";

const inGroup = (group, more = {}) => scale(2, 5, { target: { ...cart, apiVersion: `${group}/v1` }, ...more });
const unknown = { ...finding("warning", "check-failed"), mayEscalate: true };
const setKey = (kind, field) =>
  scale(2, 5, { target: { ...cart, apiVersion: "v1", kind }, fields: [{ at: ["data", "key"], ...field }] });

test.each([
  ["an update", [scale(2, 5)], [finding("info", "data-loss")], "low", false],
  ["a warning", [scale(2, 5)], [finding("warning", "check-failed")], "medium", false],
  ["privileges that could not be checked", [scale(2, 5)], [unknown], "high", true],
  ["a Secret's value overwritten", [setKey("Secret", { before: "YQ==", after: "Yg==" })], [], "medium", false],
  ["a Secret's value emptied", [setKey("Secret", { before: "YQ==", after: "" })], [], "medium", false],
  ["a Secret's new key", [setKey("Secret", { after: "Yg==" })], [], "low", false],
  ["a Secret's placeholder filled", [setKey("Secret", { before: "", after: "Yg==" })], [], "low", false],
  ["a ConfigMap's value overwritten", [setKey("ConfigMap", { before: "a", after: "b" })], [], "low", false],
  ["an eviction", [scale(2, 5, { effect: "evict" })], [], "medium", false],
  ["a replacement", [scale(2, 5, { effect: "replace" })], [], "high", false],
  ["scaling to zero", [scale(2, 0)], [finding("warning", "scale-to-zero")], "high", false],
  ["wider privileges", [scale(2, 5)], [finding("warning", "privilege-escalation")], "high", true],
  ["a change to RBAC", [scale(2, 5), inGroup("rbac.authorization.k8s.io")], [], "high", true],
  ["a removed webhook", [inGroup("admissionregistration.k8s.io", { effect: "delete" })], [], "high", true],
  ["an APIService", [inGroup("apiregistration.k8s.io")], [], "high", true],
  ["a mutation rule", [inGroup("countersign.dev")], [], "high", true],
  ["RBAC that stays as it is", [inGroup("rbac.authorization.k8s.io", { effect: "unchanged" })], [], "low", false],
])("judges %s", (_what, steps, findings, risk, admin) => {
  const plan = planOf(steps, findings);
  expect([assessRisk(plan).risk, needsAdmin(plan)]).toEqual([risk, admin]);
  expect(assessRisk(plan).riskReasons).not.toEqual([]);
});
