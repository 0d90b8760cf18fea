import type { App } from "./pages/app";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";

test("signing in leads back to the page that was asked for", async ({ visitor, demo }) => {
  const { page, doorway, main } = await visitor();
  await page.goto("/cluster?tab=pods");
  await doorway.signIn({ ...demo.accounts.admin, password: "not the password" });
  await expect(main).toContainText("do not match an account");
  await expect(page.getByLabel("Email")).toHaveValue(demo.accounts.admin.email);

  await doorway.signIn(demo.accounts.admin);
  await expect(page).toHaveURL("/cluster?tab=pods");
});

test("an invited person joins once, changes their password, and is shut out when disabled", async ({
  signedIn,
  visitor,
}) => {
  const email = "invited@example.com";
  const [first, second] = ["a first long password", "a second long password"];
  const [admin, invited] = [await signedIn("admin"), await visitor()];
  await admin.settings.open("users");
  const link = await admin.settings.invite(email, /approvers/);

  await invited.page.goto(link);
  await invited.doorway.join({ "Your name": "Invited", Password: "short" });
  await expect(invited.page.getByLabel("Password")).toHaveAccessibleDescription(/needs at least 12/);
  await invited.doorway.join({ "Your name": "Invited", Password: first });
  await expect(invited.page.getByRole("link", { name: /Needs my review/ })).toHaveAttribute("aria-current", "page");

  const elsewhere = (await visitor()).page.context().request;
  await expect(await elsewhere.post("/api/auth/sign-in/email", { data: { email, password: first } })).toBeOK();
  await invited.page.goto("/settings?tab=password");
  await expect(invited.page.getByRole("link", { name: "Users" })).toHaveCount(0);
  await invited.page.getByLabel("Current password").fill(first);
  await invited.page.getByLabel("New password").fill(second);
  await invited.page.getByRole("button", { name: "Change password" }).click();
  await expect(invited.main).toContainText("Your password is changed");
  expect((await elsewhere.get("/api/v1/me")).status()).toBe(401);

  await invited.signOut();
  await invited.page.goto(link);
  await expect(invited.heading).toHaveText("This link no longer works");
  await invited.page.goto("/sign-in");
  await invited.doorway.signIn({ email, password: second });
  await expect(invited.heading).toHaveText("Inbox");

  await admin.settings.open("users");
  await admin.page.getByRole("button", { name: `Edit ${email}` }).click();
  await admin.settings.dialog.getByRole("checkbox", { name: "Disabled" }).check();
  await admin.settings.dialog.getByRole("button", { name: "Save" }).click();
  await expect(admin.page.getByRole("row", { name: email })).toContainText("Disabled");
  // The open page leaves by itself, which would cut off a navigation that started before it.
  await expect(invited.heading).toHaveText("Sign in");
  await invited.page.goto("/audit");
  await expect(invited.page).toHaveURL("/sign-in?next=%2Faudit");
});

test("a dialog that was opened earlier keeps a colleague's edit, and Reset follows the Disabled box", async ({
  signedIn,
  visitor,
  http,
}) => {
  const email = "leaver@example.com";
  const [slow, quick, leaver] = [await signedIn("admin"), await signedIn("admin"), await visitor()];
  await slow.settings.open("users");
  await leaver.page.goto(await slow.settings.invite(email, /approvers/));
  await leaver.doorway.join({ "Your name": "Leaver", Password: "a first long password" });
  await expect(leaver.heading).toHaveText("Inbox");
  const stored = async () => (await http.admin.get("/users")).body.users.find((user) => user.email === email);
  async function edit({ page, settings }: App) {
    await settings.open("users");
    await page.getByRole("button", { name: `Edit ${email}` }).click();
    return (name: string) => settings.dialog.getByRole("checkbox", { name });
  }
  async function save({ settings: { dialog } }: App) {
    await dialog.getByRole("button", { name: "Save" }).click();
    await dialog.waitFor({ state: "detached" });
  }

  const [early, late] = [await edit(slow), await edit(quick)];
  await late("approvers").uncheck();
  await late("Disabled").check();
  await save(quick);
  await early("shop-team").check();
  await save(slow);
  expect(await stored()).toMatchObject({ disabled: true, groups: ["shop-team"] });

  for (const disabled of [false, true]) {
    await (await edit(slow))("Disabled").setChecked(disabled);
    const { dialog } = slow.settings;
    await dialog.getByRole("button", { name: `Reset ${email}` }).click();
    await dialog.getByRole("button", { name: "Reset", exact: true }).click();
    await expect(slow.page.getByText(disabled ? "The account is disabled" : "Pass this link on")).toBeVisible();
    expect(await stored()).toMatchObject({ disabled });
  }
});

test("a revoked invitation's link stops working", async ({ signedIn }) => {
  const { page, settings, heading } = await signedIn("admin");
  await settings.open("users");
  const link = await settings.invite("uninvited@example.com", /approvers/);
  await settings.revoke("uninvited@example.com");
  await page.goto(link);
  await expect(heading).toHaveText("This link no longer works");
});

test("an API token is shown once, and works until it is revoked", async ({ signedIn, demo }) => {
  const { page, settings } = await signedIn("developer");
  await settings.open("tokens");
  const token = await settings.createToken("pipeline");
  const me = () => fetch(`${demo.url}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } });

  await expect(page.getByRole("row", { name: /pipeline/ })).toBeVisible();
  expect(await page.content()).not.toContain(token);
  expect(await (await me()).json()).toMatchObject({ email: demo.accounts.developer.email });

  await settings.revoke("pipeline");
  expect((await me()).status).toBe(401);
});

test("a change says so when its requester reset the account that approved it", async ({
  signedIn,
  visitor,
  workload,
}) => {
  const email = "forgetful@example.com";
  const [{ page, settings, newRequest: form, review }, other] = [await signedIn("admin"), await visitor()];
  await settings.open("users");
  await other.page.goto(await settings.invite(email, /approvers/));
  await other.doorway.join({ "Your name": "Forgetful", Password: "a first long password" });
  await expect(other.heading).toHaveText("Inbox");

  await settings.open("users");
  const link = await settings.reset(email);
  await expect(other.heading).toHaveText("Sign in");
  await other.page.goto(link);
  await other.doorway.setPassword("a second long password");
  await expect(other.heading).toHaveText("Inbox");

  await form.open({ type: "scale", ...workload.target });
  await form.field("Replicas").fill("2");
  await form.submit("Approved from a reset account.");
  await expect(review.status).toHaveText("Pending");
  await other.page.goto(page.url());
  await other.review.button("Approve").click();
  await expect(page.getByRole("alert").filter({ hasText: "One person could be behind" })).toContainText(
    `Admin reset the password of ${email}`,
  );
  await expectAccessible(page);
});
