import fc from "fast-check";
import { expect, test } from "vitest";
import { changeActions, statuses } from "./change";
import { roles } from "./grants";
import { refusalOf } from "./rules";

const now = new Date(1000);
const person = (id, role, namespaces?) => ({ id, groups: [], grants: [{ role, clusters: ["*"], namespaces }] });
const change = (more = {}) => ({
  status: "pending",
  requesterId: "requester",
  cluster: "prod",
  places: [{ cluster: "prod", namespace: "shop" }],
  needsAdmin: false,
  approvers: [],
  terms: { requirements: [{ rule: "default", approvals: 1 }] },
  authors: [],
  amendments: [],
  formerPlaces: [],
  dueAt: null,
  expiresAt: new Date(2000),
  cancelRequested: false,
  ...more,
});
const allowed = (state, actor) =>
  changeActions.filter((action) => action !== "break-glass" && !refusalOf(action, state, actor, now)).join(" ");
const approval = (state, actor) => refusalOf("approve", state, actor, now)?.code;

test.each([
  [{ status: "pending" }, "withdraw replan amend comment", "approve reject replan amend comment"],
  [{ status: "approved" }, "withdraw execute comment", "withdraw execute comment"],
  [{ status: "approved", dueAt: now }, "withdraw comment", "withdraw comment"],
  [{ status: "running" }, "cancel comment", "cancel comment"],
  [{ status: "running", cancelRequested: true }, "comment", "comment"],
  ...["pending", "approved"].map((status) => [
    { status, expiresAt: now },
    "replan amend comment",
    "replan amend comment",
  ]),
  ...["stale", "failed", "cancelled", "expired"].map((status) => [
    { status },
    "replan amend comment",
    "replan amend comment",
  ]),
  ...["rejected", "withdrawn"].map((status) => [{ status }, "amend comment", "amend comment"]),
  [{ status: "succeeded" }, "comment", "comment"],
])("with %j its requester may: %s; an approver: %s", (state, requester, approver) => {
  expect(allowed(change(state), person("requester", "requester"))).toBe(requester);
  expect(allowed(change(state), person("other", "approver"))).toBe(approver);
  expect(allowed(change(state), person("other", "requester"))).toBe("comment");
  expect(allowed(change(state), person("other", "admin", ["bank"]))).toBe("");
});

test("nobody approves their own change, whatever their role and its state", () => {
  const state = fc.record({ status: fc.constantFrom(...statuses), needsAdmin: fc.boolean() });
  fc.assert(
    fc.property(state, fc.constantFrom(...roles), (more, role) => {
      expect(approval(change(more), person("requester", role))).toMatch(/self-approval|wrong-state/);
    }),
  );
});

test("nobody approves who had a part in any amendment", () => {
  const signIn = { handovers: [{ how: "token", by: { id: "c" } }] };
  const amendments = [{ by: { id: "a" }, onBehalfOf: { id: "b" }, signIn }, { by: { id: "d" } }];
  const refusals = [..."abcde"].map((id) => approval(change({ amendments }), person(id, "admin")));
  expect(refusals).toEqual([...Array(4).fill("self-approval"), undefined]);
});

test("a break-glass is reviewed before its change is amended", () => {
  const state = change({ status: "failed", awaitsReview: true });
  expect(refusalOf("amend", state, person("requester", "requester"), now).message).toMatch("has to be reviewed");
});

test("one person approves once, and only with the role in every place", () => {
  expect(approval(change({ approvers: [{ id: "a" }] }), person("a", "admin"))).toBe("already-approved");
  const places = ["shop", "bank"].map((namespace) => ({ cluster: "prod", namespace }));
  expect(approval(change({ places }), person("a", "approver", ["shop"]))).toBe("forbidden");
});

test("a change to access takes an admin of the whole cluster", () => {
  const people = [person("a", "approver"), person("a", "admin", ["*"]), person("a", "admin")];
  expect(people.map((actor) => approval(change({ needsAdmin: true }), actor))).toEqual([
    "admin-required",
    "admin-required",
    undefined,
  ]);
});

test("a requester who lost the grant can only withdraw", () => {
  expect(allowed(change({ status: "approved" }), { id: "requester", grants: [] })).toBe("withdraw");
});
