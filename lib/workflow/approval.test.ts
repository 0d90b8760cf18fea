import { expect, test } from "vitest";
import { approve } from "./approval";

const approved = (more, digest = "d") =>
  approve(
    { digest: "d", approverIds: [], requiredApprovals: 1, run: "auto", ...more },
    { digest, now: new Date(1000), validForMs: 50 },
  );

test("refuses the digest of another plan", () => {
  expect(() => approved({}, "other")).toThrow(expect.objectContaining({ code: "digest-mismatch" }));
});

test("waits for as many approvals as are required", () => {
  expect(approved({ requiredApprovals: 3, approverIds: ["a"] })).toEqual({});
  expect(approved({ requiredApprovals: 3, approverIds: ["a", "b"] }).status).toBe("approved");
});

test.each([
  ["auto", new Date(1000), new Date(1050)],
  ["manual", null, new Date(1050)],
  [{ at: new Date(9000).toISOString() }, new Date(9000), new Date(9050)],
  [{ at: new Date(999).toISOString() }, null, new Date(1050)],
])("a run that is %j is due at %j and expires at %j", (run, dueAt, expiresAt) => {
  expect(approved({ run })).toEqual({ status: "approved", dueAt, expiresAt });
});
