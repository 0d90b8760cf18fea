import { expect, test } from "vitest";
import { bindsAccount, newWildcards, powersOf } from "./rbac";

const role = (verbs, resources, more = {}) => ({ rules: [{ apiGroups: [""], verbs, resources, ...more }] });

test.each([
  [role(["get", "list"], ["pods", "pods/log"]), []],
  [role(["get"], ["secrets"], { resourceNames: ["own"] }), []],
  [role(["get"], ["secrets"], { apiGroups: ["example.com"] }), []],
  [role(["watch"], ["secrets"]), ["read Secrets"]],
  [role(["create"], ["*/exec"]), ["run commands in Pods"]],
  [role(["patch"], ["deployments"], { apiGroups: ["apps"] }), ["run Pods under any ServiceAccount"]],
  [role(["impersonate"], ["groups"], { resourceNames: ["system:masters"] }), ["act as someone else"]],
  [role(["patch"], ["namespaces"]), ["lower Pod Security"]],
  [role(["create"], ["mutationrules"], { apiGroups: ["countersign.dev"] }), ["change admission policies"]],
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

test.each([
  [{ kind: "ServiceAccount", name: "web", namespace: "shop" }, true],
  [{ kind: "ServiceAccount", name: "web" }, false],
  [{ kind: "User", name: "system:serviceaccount:shop:web" }, true],
  [{ kind: "User", name: "web" }, false],
  [{ kind: "Group", name: "system:authenticated" }, true],
  [{ kind: "Group", name: "system:serviceaccounts" }, true],
  [{ kind: "Group", name: "system:serviceaccounts:shop" }, true],
  [{ kind: "Group", name: "system:serviceaccounts:other" }, false],
])("a binding of another namespace to %j reaches shop/web: %s", (subject, reaches) => {
  expect(bindsAccount({ metadata: { namespace: "other" }, subjects: [subject] }, "shop", "web")).toBe(reaches);
});
