import { expect, test } from "vitest";
import { newWildcards, powersOf } from "./rbac";

const role = (verbs, resources, more = {}) => ({ rules: [{ apiGroups: [""], verbs, resources, ...more }] });

test.each([
  [role(["get", "list"], ["pods", "pods/log"]), []],
  [role(["get"], ["secrets"], { resourceNames: ["own"] }), []],
  [role(["get"], ["secrets"], { apiGroups: ["example.com"] }), []],
  [role(["watch"], ["secrets"]), ["read Secrets"]],
  [role(["create"], ["*/exec"]), ["run commands in Pods"]],
  [role(["patch"], ["deployments"], { apiGroups: ["apps"] }), ["run Pods under any ServiceAccount"]],
  [role(["impersonate"], ["groups"], { resourceNames: ["system:masters"] }), ["act as someone else"]],
  [role(["*"], ["*"], { apiGroups: ["*"] }), ["do anything"]],
])("finds the powers of %j", (given, powers) => {
  expect(powersOf(given)).toEqual(powers);
});

test("a wildcard is new only if it grants more than before", () => {
  expect(newWildcards(role(["*"], ["pods", "services"]), role(["*"], ["pods"]))).toEqual([]);
  expect(newWildcards(role(["*"], ["*"]), role(["get"], ["*"]))).toEqual([]);
  expect(newWildcards(role(["get"], ["*"]), role(["get", "delete"], ["*"]))).toEqual(["get, delete on * in core"]);
  expect(newWildcards(role(["*"], ["pods"], { resourceNames: ["a"] }), role(["*"], ["pods"]))).toHaveLength(1);
});
