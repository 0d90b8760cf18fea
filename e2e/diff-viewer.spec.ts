import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { serveLargePlan } from "./setup/large-plan";

test("shows a change as YAML, with folded context and none of the server's bookkeeping", async ({
  signedIn,
  api,
  workload,
}) => {
  const { page, review } = await signedIn("approver");
  await review.open(await api.submit(workload.scaleIntent(3)));
  await review.showAs("YAML");
  await expect(review.diff.getByRole("mark")).toHaveText(["1", "3"]);
  await review.showAs("Side by side");
  const [before, after] = await Promise.all(
    (await review.diff.getByRole("mark").all()).map((mark) => mark.boundingBox()),
  );
  expect(after!.y).toBe(before!.y);
  expect(after!.x).toBeGreaterThan(before!.x);
  await page.reload();
  await expect(review.diff.getByRole("radio", { name: "Side by side" })).toBeChecked();

  await review.open(await api.submit({ type: "restart", ...workload.target }));
  await expect(review.diff).toContainText("restartedAt");
  await expect(review.diff).not.toContainText("image:");
  await review.diff
    .getByRole("button", { name: /unchanged lines/ })
    .last()
    .click();
  await expect(review.diff).toContainText("image:");
  await expect(review.diff).not.toContainText(/managedFields|status:/);
});

test("draws only what is in view of a plan with 500 objects, some of a megabyte", async ({
  signedIn,
  api,
  workload,
}) => {
  const change = await api.submit(workload.scaleIntent(3));
  const { page, review, main } = await signedIn("approver");
  await serveLargePlan(page, change.id);
  await review.open(change);
  const objects = review.diff.getByRole("group", { name: "Objects", exact: true });
  async function goTo(name: string) {
    await objects.getByRole("searchbox").fill(name);
    await objects.getByRole("button", { name }).click();
    await expect(review.step(name)).toBeInViewport();
    expect(await page.locator("body *").count()).toBeLessThan(3000);
    return review.step(name);
  }

  await expect(main).toContainText(/1 to create\s*458 to update\s*1 to delete\s*40 unchanged/);
  await expect(objects.getByRole("button").first()).toHaveAccessibleName("Delete PersistentVolumeClaim shop/uploads");
  await expect(review.step("ConfigMap shop/routes").getByRole("mark")).toHaveText(["blue", "green"]);

  const headingOf = (name: string) => review.step(name).getByRole("heading").getByRole("button");
  await page.keyboard.type("jjjk");
  await expect(headingOf("ConfigMap shop/routes")).toBeFocused();
  await goTo("ConfigMap shop/settings-300");
  await expect(headingOf("ConfigMap shop/settings-300")).toBeFocused();
  await page.keyboard.press("j");
  await expect(headingOf("ConfigMap shop/settings-301")).toBeFocused();

  const keys = await goTo("Secret shop/keys");
  for (const text of ["Secret value", "Set when it runs", "Order changes", "9007199254740993", "U+200B"]) {
    await expect(keys).toContainText(text);
  }
  await expectAccessible(page);

  await expect((await goTo("ConfigMap shop/one-line")).getByRole("mark")).toHaveText(["old", "new"]);
  await expect(await goTo("ConfigMap shop/reversed")).toContainText("differ too much");
  await expect(await goTo("ServiceAccount shop/worker")).toContainText("Unverified");
  await expect(main).toContainText("1 step could not be dry-run in advance");

  await objects.getByRole("searchbox").fill("same-39");
  await expect(objects).toContainText("No object matches");
  await review.diff.getByRole("button", { name: "Show 40 unchanged objects" }).click();
  await expect(await goTo("Service shop/same-39")).toContainText("nothing is written");

  await review.showAs("Side by side");
  await expect((await goTo("ConfigMap shop/routes")).getByRole("mark")).toHaveText(["blue", "green"]);
});
