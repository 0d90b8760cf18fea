import type { App } from "./pages/app";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

async function edit({ review, main }: App, change: { id: string }) {
  await review.open(change);
  await main.getByRole("link", { name: "Edit and resubmit" }).click();
}

async function resubmit({ page, newRequest, review }: App) {
  await expect(newRequest.submitButton).toHaveText("Resubmit for review");
  await newRequest.submitButton.click();
  await expect(review.status).toBeVisible();
  await expect(page.getByText("amended it")).toBeVisible();
}

test("a rejected request is edited, and its approver sees what differs", async ({ signedIn, api, workload }) => {
  const change = await api.submit(workload.scaleIntent(7));
  await api.post("approver", `/changes/${change.id}/reject`, { comment: "Two will do." });
  const [developer, approver, admin] = [
    await signedIn("developer"),
    await signedIn("approver"),
    await signedIn("admin"),
  ];
  const { page, main, review, newRequest: form } = developer;
  await admin.review.open(change);
  await expect(admin.main.getByRole("alert")).toContainText(/Approver rejected this.*Two will do/);

  await edit(developer, change);
  await expect(form.field("Replicas")).toHaveValue("7");
  await expect(form.field("Reason")).toHaveValue(change.reason);
  await expect(main.getByRole("alert")).toContainText("Two will do.");
  await form.field("Replicas").fill("2");
  await page.getByRole("radio", { name: "Wait until someone presses Execute" }).check();
  await expect(form.preview).toContainText("to 2");
  await expectAccessible(page);
  await resubmit(developer);
  expect(page.url()).toMatch(new RegExp(`/changes/${change.id}$`));
  await expect(review.region("Amended since you read it")).toBeHidden();

  await approver.review.open(change);
  // One has rejected it, and the other has only looked at it.
  for (const reader of [approver, admin])
    await expect(reader.review.region("Amended since you read it")).toContainText(/Execute.*replicas: 7.*replicas: 2/);
  await expectAccessible(approver.page);
  await expectFitsPhone(approver.page);
  await approver.main.getByRole("button", { name: "Mark as read" }).click();
  await approver.page.reload();
  await approver.main.getByRole("button", { name: "Show what differs now" }).click();
  await expect(approver.main.getByRole("group", { name: "Run 1" })).toContainText(/Two will do.*replicas: 7/);
  await expect(approver.review.region("Amended since you read it")).toBeHidden();
});

test("each form opens on what was asked for, and keeps its secrets", async ({
  signedIn,
  api,
  demo,
  kube,
  workload,
}) => {
  test.slow();
  const { namespace, kind, name } = workload.target;
  const secretPath = (secret: string) => `/api/v1/namespaces/${namespace}/secrets/${secret}`;
  const secret = (name: string, a: string) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name },
    stringData: { a },
  });
  for (const name of ["set", "edited"]) await kube.apply(secretPath(name), secret(name, "old"));
  const stack = { type: "stack-apply", namespace, stack: "keys" };
  const ofSecret = { namespace, kind: "Secret" };
  const container = { type: "set-resources", namespace, kind, name, container: name };
  const intents = [
    { type: "set-config", ...ofSecret, name: "set", set: { a: "swordfish", b: "new" } },
    { type: "edit", ...ofSecret, name: "edited", patch: { stringData: { a: "swordfish" } } },
    { ...stack, manifests: JSON.stringify(secret("applied", "swordfish")), takeOver: true },
    { type: "edit", namespace, kind, name, patch: { metadata: { labels: { tier: "web" } } } },
    { ...container, limits: { memory: "96Mi" } },
    { ...container, limits: { "ephemeral-storage": "1Gi" } },
    {
      ...stack,
      revision: { number: 1, of: { cluster: demo.cluster, namespace, stack: "keys" } },
      namespace: await kube.namespace("e2e"),
    },
  ];
  const developer = await signedIn("developer");
  for (const [i, intent] of intents.entries()) {
    const { id, plan } = await api.submit(intent);
    await edit(developer, { id });
    await expect(developer.newRequest.preview).toContainText(plan.title);
    await resubmit(developer);
    const amended = await api.change(id);
    expect(amended.plan.steps, intent.type).toEqual(plan.steps);
    if (i > 2) continue;
    await api.post("admin", `/changes/${id}/approve`, { digest: amended.plan.digest });
    await expect.poll(async () => (await api.change(id)).status).toBe("succeeded");
  }
  for (const name of ["set", "edited", "applied"])
    expect((await kube.get(secretPath(name))).data.a).toBe(btoa("swordfish"));
});

test("a rule is amended in its editor", async ({ signedIn, api, kube }) => {
  const name = await kube.namespace("e2e");
  const mutations = [{ action: "merge", location: "metadata.labels.owner", template: "cart" }];
  const spec = { priority: 1000, match: { kinds: ["Lease"], namespaces: [name] }, mutations };
  const rule = JSON.stringify({
    apiVersion: "countersign.dev/v1alpha1",
    kind: "MutationRule",
    metadata: { name },
    spec,
  });
  const change = await api.submit({ type: "mutation-rule-apply", rule });
  const developer = await signedIn("developer");
  await edit(developer, change);
  await developer.main.getByRole("button", { name: /^Propose/ }).click();
  await resubmit(developer);
  expect(developer.page.url()).toContain(change.id);
  await api.post("developer", `/changes/${change.id}/withdraw`, {});
});
