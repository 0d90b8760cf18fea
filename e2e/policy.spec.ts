import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

// These tests edit the configuration that all share, and so are in one file. Each policy names only its own namespace.
async function setPolicy(policy: object) {
  const file = join(dirname(process.env.COUNTERSIGN_E2E_DEMO!), "sandbox.countersign.yaml");
  await writeFile(file, stringify({ ...parse(await readFile(file, "utf8")), policy }));
}

test("a change takes two approvers, and break-glass passes a freeze and awaits review", async ({
  signedIn,
  workload,
  api,
}) => {
  test.slow();
  const match = { namespaces: [workload.target.namespace] };
  const freeze = { name: "stocktaking", from: "2000-01-01 00:00", until: "2999-01-01 00:00", timeZone: "UTC" };
  const policy = {
    rules: [{ name: "two people", match, approvals: 2 }],
    freezes: [{ ...freeze, match: { ...match, intents: ["restart"] } }],
    breakGlass: [{ match, groups: ["developers"] }],
  };
  await setPolicy(policy);
  const [developer, approver, admin] = [
    await signedIn("developer"),
    await signedIn("approver"),
    await signedIn("admin"),
  ];
  const change = await api.submit(workload.scaleIntent(2));
  await expect.poll(async () => (await api.change(change.id)).requiredApprovals).toBe(2);

  await approver.review.open(change);
  const terms = approver.page.getByRole("note", { name: "Approval" });
  await expect(terms).toContainText('The rule "two people" asks for 2 approvals.');
  await approver.review.button("Approve").click();
  await expect(terms).toContainText(/Approver approved\. Admin.* can approve it/);
  await expect(approver.review.decision).toContainText("1 of 2 approvals");
  expect(await workload.replicas()).toBe(1);
  await admin.review.open(change);
  await admin.review.button("Approve").click();
  await expect(approver.review.status).toContainText("Succeeded");
  expect(await workload.replicas()).toBe(2);

  await developer.newRequest.open({ type: "restart", ...workload.target });
  await expect(developer.newRequest.preview).toContainText('The freeze "stocktaking"');
  await developer.newRequest.field("Reason").fill("It has stopped answering.");
  await developer.page.getByRole("radio", { name: /^Break glass/ }).check();
  await developer.page.getByRole("button", { name: "Break glass and run" }).click();
  await expect(developer.review.status).toContainText(/Succeeded.*Break-glass/);

  await approver.inbox.open("review");
  await approver.inbox.row(workload.target.namespace).filter({ hasText: "Break-glass" }).click();
  await expect(approver.main).toContainText("Developer broke the glass");
  await expectAccessible(approver.page);
  await approver.review.button("Mark as reviewed").click();
  await expect(developer.main).toContainText("A second person has reviewed it");

  await developer.newRequest.open({ type: "scale", ...workload.target });
  await developer.newRequest.field("Replicas").fill("3");
  await developer.page.getByRole("radio", { name: "Run at a set time" }).check();
  await developer.page
    .getByLabel("Your local time")
    .fill(new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 16));
  await expect(developer.main).toContainText('The rule "two people"');
  await developer.newRequest.submit("For the sale.");
  await expect(developer.review.decision).toContainText("Once approved, it runs on");
  await developer.review.button("Break glass").click();
  await developer.page.getByLabel("Why it cannot wait").fill("The sale began early.");
  await expectAccessible(developer.page);
  await developer.page.getByRole("button", { name: "Break glass and run" }).click();
  await expect.poll(workload.replicas).toBe(3);
});

test("an open page follows the policy, and the change runs once that asks for no more than it has", async ({
  signedIn,
  workload,
  api,
}) => {
  test.slow();
  const match = { namespaces: [workload.target.namespace] };
  const rules = [{ name: "two people", match, approvals: 2 }];
  await setPolicy({ rules });
  const change = await api.submit(workload.scaleIntent(2));
  await expect.poll(async () => (await api.change(change.id)).requiredApprovals).toBe(2);
  await api.approve(change);
  const { page, review, main, inbox } = await signedIn("admin");
  await review.open(change);
  await expect(review.decision).toContainText("1 of 2 approvals. Runs as soon as it is approved.");

  const freezes = [
    { name: "stocktaking", match, from: "2000-01-01 00:00", until: "2999-01-01 00:00", timeZone: "UTC" },
    { name: "weekend", match: { namespaces: ["none"] }, from: "0 17 * * FRI", until: "0 8 * * MON", timeZone: "UTC" },
  ];
  await setPolicy({ rules, freezes });
  await expect(main).toContainText(/The freeze "stocktaking" holds this change.*would expire first/);
  await expect(review.decision).toContainText("An approval given now would expire before the freeze ends.");
  await expect(review.button("Approve")).toBeEnabled();
  await expectAccessible(page);
  await expectFitsPhone(page);
  await page.goto("/settings?tab=access");
  await expect(main).toContainText("Starts at 17:00 on Friday. Ends at 08:00 on Monday (UTC)");
  await inbox.open("review");
  await inbox.row(workload.target.namespace).filter({ hasText: "a freeze outlasts its approval" }).click();
  await expect(review.button("Approve")).toBeEnabled();

  const few = { name: "few", match, expression: "object.spec.replicas < 2", message: "Too many.", severity: "blocker" };
  await setPolicy({ rules, freezes, guardrails: [few] });
  await expect(review.findings).toContainText('breaks the guardrail "few"');
  await expect(review.button("Approve")).toBeDisabled();
  await expectFitsPhone(page);

  await setPolicy({});
  await expect(review.status).toContainText("Succeeded");
  expect(await workload.replicas()).toBe(2);
});
