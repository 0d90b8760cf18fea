import { kube as kubeAt } from "@/testing/kube";
import type { App } from "./pages/app";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { loseNextAction } from "./setup/network";
import { expectFitsPhone } from "./setup/phone";

function builderOf({ page, main }: App) {
  const list = main.getByRole("region", { name: "Sequence", exact: true });
  return {
    button: (name: string) => main.getByRole("button", { name, exact: true }),
    stage: (number: number) => list.getByRole("group", { name: `Stage ${number}`, exact: true }),
    step: (name: string | RegExp) => list.getByRole("listitem", { name }),
    async submitted() {
      await page.waitForURL(/\/changes\/[^/]+$/);
      return page.url().split("/").at(-1)!;
    },
  };
}

test("a request grows into a sequence, which outlasts a reload and is amended", async ({
  signedIn,
  workload,
  api,
  kube,
}) => {
  test.slow();
  const { namespace } = workload.target;
  const app = await signedIn("developer");
  const { page, main, stacks, newRequest: form } = app;
  const { button, stage, step, submitted } = builderOf(app);

  await form.open(workload.target);
  await expect(form.field("Replicas")).toHaveValue("1");
  await form.field("Replicas").fill("0");
  await form.field("Reason").fill("Change the password while it is down.");
  await button("Add another step").click();
  await expect(stage(1)).toContainText(`Scale: Deployment ${namespace}/web to 0`);
  await expect(form.field("Reason")).toHaveValue("Change the password while it is down.");

  // The Secret does not exist yet, so the step's own preview has a blocker.
  await button("Add a step to stage 1").click();
  await main.getByRole("radio", { name: "Set config" }).check();
  await form.field("Kind").fill("Secret");
  await form.field("Name").fill("login");
  await button("Add a key").click();
  await main.getByLabel("New key 1", { exact: true }).fill("password");
  await main.getByLabel("Value of new key 1").fill("swordfish");
  await expect(form.preview).toContainText("Blocker");
  await expectAccessible(page);
  await button("Add the step").click();
  const config = step(/^Set config/);
  await expect(config.getByRole("alert")).toContainText("login");
  await expect(step(/to 0/).getByRole("alert")).toHaveCount(0);
  await expect(form.submitButton).toBeDisabled();

  await button("Add a step to stage 1").click();
  await main.getByRole("radio", { name: "A new stack" }).click();
  await form.field("Stack name").fill("login");
  await stacks.paste("apiVersion: v1\nkind: Secret\nmetadata: { name: login }\n");
  await expect(form.preview).toContainText("1 to create");
  await button("Add the step").click();

  await button("Add a later stage").click();
  await main.getByRole("radio", { name: "An object" }).click();
  await form.field("Name").fill("web");
  await expect(form.field("Replicas")).toHaveValue("1");
  await button("Add the step").click();
  await expect(step(/to 1/).getByRole("button", { name: "Edit" })).toBeFocused();

  // The focus goes with the step: first to a stage of its own, and then into the next.
  await config.getByRole("button", { name: "Move later" }).press("Enter");
  await expect(stage(3)).toContainText("to 1");
  await page.keyboard.press("Enter");
  await expect(stage(2).getByRole("listitem")).toHaveText([/to 1/, /Set config/]);
  await stage(1).getByLabel("Stage name").fill("Stop");
  await stage(1).getByLabel("Soak").fill("soon");
  await expect(stage(1).getByRole("alert")).toContainText("such as 30s, 10m or 2h");
  await stage(1).getByLabel("Soak").fill("1s");
  await expect(form.submitButton).toBeEnabled();
  await expectAccessible(page);
  await expectFitsPhone(page);

  await config.getByRole("button", { name: "Edit" }).click();
  await expect(main.getByLabel("Value of new key 1")).toHaveValue("swordfish");
  await page.goBack();
  page.on("dialog", (dialog) => dialog.accept());
  await expect(config).toBeVisible();
  await page.reload();
  await expect(config.getByRole("alert")).toContainText("type it again");
  const stored = await page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));
  expect(stored).toContain("password");
  expect(stored).not.toContain("swordfish");
  await config.getByRole("button", { name: "Edit" }).click();
  await main.getByLabel("Value of new key 1").fill("swordfish");
  await button("Save the step").click();

  await expect(form.submitButton).toBeEnabled();
  await loseNextAction(page, "request");
  await form.submitButton.click();
  await expect(main).toContainText("Countersign did not answer");
  await form.submitButton.click();
  const id = await submitted();
  expect((await api.change(id)).intent).toMatchObject({
    stages: [
      { name: "Stop", soak: "1s", intents: [{ replicas: 0 }, { stack: "login" }] },
      { intents: [{ replicas: 1 }, { type: "set-config" }] },
    ],
  });

  await main.getByRole("link", { name: "Edit and resubmit" }).click();
  await expect(stage(1).getByLabel("Soak")).toHaveValue("1s");
  await step(/to 1/).getByRole("button", { name: "Edit" }).click();
  await form.field("Replicas").fill("3");
  await button("Save the step").click();
  await button("Resubmit for review").click();
  expect(await submitted()).toBe(id);
  await api.approve(await api.change(id));
  await expect(app.review.status).toContainText("Succeeded", { timeout: 60_000 });
  expect(await workload.replicas()).toBe(3);
  expect((await kube.get(`/api/v1/namespaces/${namespace}/secrets/login`)).data).toEqual({
    password: btoa("swordfish"),
  });

  await page.goto("/new/sequence");
  await expect(main).toContainText("There are no steps yet.");
});

test("a stack is released to production, with a conflict settled and the way back", async ({
  signedIn,
  demo,
  api,
  kube,
}) => {
  const [there, namespace] = [await kubeAt(demo.staging.kubeconfig).namespace("e2e"), await kube.namespace("e2e")];
  const from = { cluster: demo.staging.cluster, namespace: there, stack: "web" };
  async function run(intent: object) {
    const change = await api.submit({ type: "stack-apply", namespace, stack: "web", ...intent });
    await api.approve(change);
    await expect.poll(async () => (await api.change(change.id)).status).toBe("succeeded");
  }
  const level = (value: string) => ({
    manifests: `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: web }\ndata: { level: ${value} }\n`,
  });
  await run({ ...from, ...level("info") });
  await run({ promote: { from } });
  await Promise.all([run({ ...from, ...level("debug") }), run(level("warn"))]);

  const app = await signedIn("developer");
  const { page, main, newRequest: form } = app;
  const { stage, step, button, submitted } = builderOf(app);
  await page.goto(`/stacks/staging/${there}/web`);
  await main.getByRole("link", { name: "Release to…" }).click();
  await main.getByRole("checkbox", { name: /sandbox/ }).check();
  await expect(stage(1).getByLabel("Stage name")).toHaveValue("production");
  await expect(main.getByLabel("Namespace in sandbox")).toHaveValue(there);
  await main.getByLabel("Namespace in sandbox").fill(namespace);
  const promotion = step(`Promote revision 2 from staging to stack ${namespace}/web`);
  const take = { name: "Take the source's" };
  await expect(promotion.getByRole("radio", take)).toBeVisible();
  await expect(form.submitButton).toBeDisabled();
  await promotion.getByRole("radio", take).check();

  await promotion.getByRole("button", { name: "Edit" }).click();
  await expect(main.getByRole("radio", take)).toBeChecked();
  await button("Cancel").click();

  await main.getByRole("radio", { name: /^Revert/ }).check();
  await expect(form.preview).toContainText(/way back/i);
  await expectAccessible(page);
  await expectFitsPhone(page);
  await form.submit("Release it.");
  const change = await api.change(await submitted());
  expect(change.onFailure).toBe("revert");
  await api.approve(change);
  await expect(app.review.status).toContainText("Succeeded");
  expect((await kube.get(`/api/v1/namespaces/${namespace}/configmaps/web`)).data).toEqual({ level: "debug" });

  const copy = await api.submit({
    type: "stack-apply",
    namespace: await kube.namespace("e2e"),
    stack: "copy",
    promote: { from, revision: 1 },
  });
  await page.goto(`/changes/${copy.id}/amend`);
  await expect(form.field("Stack name")).toHaveValue("copy");
  await expect(form.field("Revision")).toHaveValue("1");
});
