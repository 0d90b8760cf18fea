import { runCli } from "@/testing/cli";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";

test("the demo's production is behind its staging, and Promote opens the form with both chosen", async ({
  signedIn,
  demo,
}) => {
  const { page, main, heading, newRequest: form } = await signedIn("developer");
  await page.goto("/");
  await page.getByRole("link", { name: "Versions" }).click();
  await expect(main.getByRole("columnheader")).toHaveText(["Stack", /staging$/, /sandbox · production$/]);
  await expect(main.getByRole("row", { name: /^shop\/loyalty/ }).getByRole("cell")).toHaveText([
    /loyalty:2\.4\.0.*Revision 2.*Healthy$/,
    /loyalty:2\.3\.0.*Healthy.*Behind staging.*2\.3\.0 here, 2\.4\.0 there/,
  ]);

  await page.keyboard.press("/");
  await page.keyboard.type("no-such-version");
  await main.getByRole("link", { name: "Clear the filters" }).click();
  await main.getByRole("link", { name: "Promote shop/loyalty from staging to sandbox" }).press("Enter");
  await expect(heading).toHaveText(/Promote shop\/loyalty from .*staging/);
  await expect(form.field("Cluster")).toHaveValue(demo.cluster);
  await expect(form.preview).toContainText("sandbox · production");
  await expect(form.preview).toContainText("1 to update");

  const env = { COUNTERSIGN_URL: demo.url, COUNTERSIGN_TOKEN: demo.accounts.guest.token };
  const { stdout } = await runCli(["versions", "-n", "shop"], { env });
  expect(stdout).toMatch(/^shop\/loyalty +sandbox +production +loyalty:2\.3\.0 +healthy .* behind staging$/m);
});

test("the page says when it cannot load, and what to do first when there is no stack", async ({ signedIn }) => {
  const { page, main } = await signedIn("developer");
  await page.route("**/api/v1/versions*", (route) => route.abort());
  await page.goto("/versions");
  await expect(main).toContainText("Could not load the versions");
  await page.route("**/api/v1/versions*", (route) => route.fulfill({ json: { columns: [], items: [] } }));
  await page.reload();
  await expect(main.getByRole("link", { name: "Apply manifests" })).toBeVisible();
  await expectAccessible(page);
});
