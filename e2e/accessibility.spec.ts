import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";

// Each page, with a text that shows once it has loaded.
const pages = [
  ["/?view=all", "risk"],
  ["/new?type=delete-pod&namespace=shop&name=debug-shell", "No controller owns"],
  ["/cluster?namespace=shop", "log-agent"],
  ["/cluster?tab=pods&namespace=shop", "debug-shell"],
  ["/cluster?tab=nodes", "Ready"],
  ["/audit?action=change.approved", "Approver approved"],
  ["/settings?tab=users", "Approver"],
  ["/settings?tab=tokens", "Expires"],
  ["/settings?tab=password", "Current password"],
  ["/settings?tab=clusters", "Reachable"],
  ["/settings?tab=access", "A request expires after"],
] as const;

test("every page passes axe in both themes, and fits a phone", async ({ signedIn }) => {
  test.slow();
  const { page, main } = await signedIn("admin");
  for (const [path, loaded] of pages) {
    await page.setViewportSize({ width: 1280, height: 800 });
    await page.goto(path);
    await expect(main).toContainText(loaded);
    await expectAccessible(page);
    await page.setViewportSize({ width: 360, height: 740 });
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
});

test("the review screen passes axe in each of its states, and keeps Approve in view on a phone", async ({
  signedIn,
  api,
  workload,
}) => {
  const { page, review } = await signedIn("approver");
  await review.open(await api.submit(workload.scaleIntent(0)));
  await review.showAs("Side by side");
  await expectAccessible(page);

  await page.setViewportSize({ width: 360, height: 640 });
  await expect(review.button("Approve")).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  await workload.scaleDirectly(2);
  await review.button("Approve").click();
  await expect(review.status).toHaveText("Stale");
  await expectAccessible(page);

  await review.button("Replan").click();
  await review.button("Approve").click();
  await expect(review.status).toContainText("Succeeded");
  await expectAccessible(page);
});

test("dialogs, suggestions and the pages outside the app pass axe", async ({ signedIn, visitor }) => {
  const admin = await signedIn("admin");
  await admin.newRequest.open();
  await admin.newRequest.field("Namespace").click();
  await expect(admin.newRequest.options.first()).toBeVisible();
  await expectAccessible(admin.page);

  await admin.settings.open("users");
  const link = await admin.settings.invite("checked@example.com", /approvers/);
  await admin.page.getByRole("button", { name: "Invite a user" }).click();
  await expectAccessible(admin.page);

  const { page, heading } = await visitor();
  for (const [path, title] of [
    ["/sign-in", "Sign in"],
    [link, "Create your account"],
    ["/nowhere", "There is no such page"],
  ] as const) {
    await page.goto(path);
    await expect(heading).toHaveText(title);
    await expectAccessible(page);
  }
});
