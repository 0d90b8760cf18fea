import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { expect, test } from "./setup/fixtures";

test("the Cluster page shows a workload's events, and offers the requests that fit it", async ({
  signedIn,
  workload,
}) => {
  const { page, newRequest: form } = await signedIn("developer");
  const name = `${workload.target.namespace}/web`;
  await page.goto("/cluster");
  await expect(page.getByRole("row", { name: /shop\/log-agent/ }).getByRole("link")).toHaveText([
    "Restart",
    "Set image",
  ]);

  await page.getByRole("button", { name: `${name}: events` }).click();
  await expect(page.getByRole("list", { name: "Events of web" })).toContainText("ScalingReplicaSet");
  await page.getByRole("link", { name: `Scale ${name}` }).click();
  await expect(form.field("Name")).toHaveValue("web");
  await expect(form.field("Replicas")).toHaveValue("1");
});

test("the guest sees only shop, and the pages ask for nothing else", async ({ signedIn, api, workload }) => {
  const elsewhere = await api.submit(workload.scaleIntent(2));
  const { page, main, heading, inbox, review, newRequest: form } = await signedIn("guest");
  const refused: string[] = [];
  page.on("response", (response) => void (response.status() === 403 && refused.push(response.url())));

  await page.goto("/cluster");
  await expect(page.getByRole("row", { name: /shop\/cart/ })).toBeVisible();
  await expect(page.getByLabel("Namespace", { exact: true }).getByRole("option")).toHaveText(["shop"]);
  await expect(page.getByRole("navigation", { name: "Kinds of object" }).getByRole("link")).toHaveText([
    "Workloads",
    "Pods",
    "Configuration",
  ]);
  await expect(main).not.toContainText("payments");

  await form.open();
  await expect(form.field("Namespace")).toHaveValue("shop");
  await expect(page.getByRole("radio", { name: /cordon/i })).toHaveCount(0);

  await inbox.open("all");
  await expect(inbox.row("shop/").first()).toBeVisible();
  await expect(inbox.rows.filter({ hasNotText: "shop/" })).toHaveCount(0);

  await page.goto("/audit");
  await expect(page.getByRole("list", { name: "Audit entries" })).toContainText("shop/");
  await expect(main).not.toContainText(workload.target.namespace);
  expect(refused).toEqual([]);

  await review.open(elsewhere);
  await expect(heading).toHaveText("Change not found");
  await form.open({ type: "restart", ...workload.target });
  await expect(form.preview).toContainText("There is no preview");
  await expect(form.submitButton).toBeDisabled();
});

test("a change is found by its number from any view, and an object by its namespace and name", async ({
  signedIn,
  api,
  workload,
}) => {
  const change = await api.submit(workload.scaleIntent(2), { run: "manual" });
  await api.approve(change);
  const { page, inbox } = await signedIn("approver");
  await inbox.open("review");
  await page.getByRole("searchbox", { name: "Search changes" }).fill(`#${change.number}`);
  await expect(inbox.rows).toHaveText([new RegExp(workload.target.namespace)]);

  await page.goto(`/cluster?namespace=${workload.target.namespace}`);
  await page.getByRole("searchbox").fill("shop/cart");
  await expect(page.getByRole("button", { name: /: events$/ })).toHaveText([/cart/]);
  await expect(page.getByLabel("Namespace", { exact: true })).toHaveValue("shop");
});

test("the audit page exports what its filters show", async ({ signedIn, api, workload, demo }) => {
  const change = await api.submit(workload.scaleIntent(2), { run: "manual" });
  await api.approve(change);
  const { page } = await signedIn("admin");
  await page.goto(`/audit?change=${change.id}`);
  const entries = page.getByRole("list", { name: "Audit entries" }).getByRole("listitem");
  await expect(entries).toHaveCount(2);
  await page.getByLabel("Namespace").selectOption("shop");
  await expect(entries).toHaveCount(0);
  await page.getByLabel("Namespace").selectOption(workload.target.namespace);
  await expect(entries).toHaveCount(2);
  await page.getByRole("searchbox", { name: /^Who/ }).fill("approv");
  await expect(entries).toHaveText([/Approver approved/]);
  await page.getByRole("searchbox", { name: /^Who/ }).clear();
  await expect(entries).toHaveCount(2);
  await entries.getByRole("button", { name: "Developer" }).click();
  await expect(page.getByRole("searchbox", { name: /^Who/ })).toHaveValue(demo.accounts.developer.email);
  await expect(entries).toHaveText([/Developer requested/]);
  await page.getByRole("searchbox", { name: /^Who/ }).clear();
  await expect(entries).toHaveCount(2);
  await page.getByLabel("Action").selectOption({ label: "Approved" });
  await expect(entries).toHaveCount(1);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Entries as JSON Lines" }).click();
  const lines = (await text(await (await download).createReadStream())).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { action: "change.approved", actor: { email: demo.accounts.approver.email } },
  ]);

  const csv = page.getByRole("link", { name: "Changes as CSV" });
  await page.getByLabel("From").fill("2020-01-01");
  await expect(csv).toHaveAttribute("href", /from=2020-01-01&timeZone=/);
  const [file] = await Promise.all([page.waitForEvent("download"), csv.click()]);
  expect(parse(await text(await file.createReadStream()), { columns: true })).toMatchObject([
    { status: "approved", approvers: expect.stringContaining(demo.accounts.approver.email) },
  ]);
  await page.getByLabel("To", { exact: true }).fill("2019-12-31");
  await expect(page.getByText("The range ends (2019-12-31) before it starts")).toBeVisible();
  await expect(csv).toBeDisabled();
});
