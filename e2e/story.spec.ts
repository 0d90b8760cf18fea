import { expect, test } from "./setup/fixtures";

test("a developer asks to scale shop/cart, an approver approves, and both watch it become healthy", async ({
  visitor,
  kube,
  demo,
}) => {
  const cart = () => kube.get("/apis/apps/v1/namespaces/shop/deployments/cart");
  const title = "Scale shop/cart from 2 to 5";
  const [developer, approver] = [await visitor(), await visitor()];

  await test.step("both sign in", async () => {
    for (const [app, name] of [
      [developer, /^Developer/],
      [approver, /^Approver/],
    ] as const) {
      await app.page.goto("/");
      await app.doorway.demoAccounts.and(app.page.getByRole("button", { name })).click();
      await expect(app.heading).toHaveText("Inbox");
    }
  });

  await test.step("the developer sees the cluster's preview while typing, and submits", async () => {
    const form = developer.newRequest;
    await developer.page.getByRole("link", { name: "New request" }).click();
    await form.choose("Namespace", "shop");
    await form.choose("Name", "cart");
    await expect(form.field("Replicas")).toHaveValue("2");
    await form.field("Replicas").fill("5");
    await expect(form.preview).toContainText(title);
    await expect(form.preview.getByRole("insertion")).toHaveText("5");
    await form.submit("The sale starts at noon.");
    await expect(developer.review.status).toHaveText("Pending");
    await expect(developer.review.button("Approve")).toBeDisabled();
    await expect(developer.review.button("Approve")).toHaveAccessibleDescription(/someone else/);
    expect((await cart()).spec.replicas).toBe(2);
  });

  await test.step("the request reaches the approver's open inbox, and is approved", async () => {
    await approver.inbox.row(title).click();
    await expect(approver.heading).toContainText(title);
    await expect(approver.heading).toContainText(demo.cluster);
    await expect(approver.page.getByRole("blockquote")).toHaveText("The sale starts at noon.");
    await expect(approver.review.diff).toContainText("spec.replicas");
    await expect(approver.review.diff.getByRole("deletion")).toHaveText("2");
    await expect(approver.review.diff.getByRole("insertion")).toHaveText("5");
    await approver.review.button("Approve").click();
  });

  await test.step("the Deployment scales, and neither has to reload", async () => {
    for (const { review } of [developer, approver]) {
      await expect(review.status).toHaveText(/Succeeded\s*Healthy/, { timeout: 30_000 });
      await expect(review.timeline).toContainText("1 of 1 step done");
    }
    expect(await cart()).toMatchObject({ spec: { replicas: 5 }, status: { readyReplicas: 5 } });
  });

  await test.step("the audit page shows who did what", async () => {
    await approver.page.getByRole("link", { name: "Open in the audit trail" }).click();
    const entries = approver.page.getByRole("list", { name: "Audit entries" }).getByRole("listitem");
    await expect(entries).toContainText([/Countersign applied/, /Approver approved/, /Developer requested/]);
    await approver.page.getByRole("button", { name: "Verify" }).click();
    await expect(approver.main).toContainText("The hash chain is intact");
  });
});
