import type { Page } from "@playwright/test";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { loseNextAction } from "./setup/network";

const rules = "/apis/countersign.dev/v1alpha1/mutationrules";

const ruleFor = (namespace: string, action = "merge") => `apiVersion: countersign.dev/v1alpha1
kind: MutationRule
metadata: { name: ${namespace} }
spec:
  match: { kinds: [Deployment], namespaces: [${namespace}] }
  mutations:
    - action: ${action}
      location: metadata.labels.owner
      template: "team-\${{ object.metadata.name }}"
`;

const manifests = `apiVersion: apps/v1
kind: Deployment
metadata: { name: api }
spec:
  replicas: 0
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      containers: [{ name: api, image: "registry.example.com/api:1" }]
`;

function playgroundOf(page: Page) {
  const editor = page.getByRole("textbox", { name: "Rule" });
  const result = page.getByRole("region", { name: "Result" });
  return {
    editor,
    result,
    trace: result.getByRole("list", { name: "Trace" }),
    propose: page.getByRole("button", { name: "Propose this rule" }),
    async write(text: string) {
      await editor.press("ControlOrMeta+a");
      await page.keyboard.insertText(text);
    },
  };
}

async function expectFit(page: Page) {
  await expectAccessible(page);
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBe(360);
  await page.setViewportSize({ width: 1280, height: 800 });
}

test("a rule goes from the playground to the cluster, and is named on the field that it sets", async ({
  signedIn,
  api,
  kube,
  workload,
}) => {
  test.slow();
  const { namespace } = workload.target;
  const { page, main, review, newRequest: form } = await signedIn("developer");
  const { editor, result, trace, propose, write } = playgroundOf(page);
  async function approveAsAdmin() {
    await page.waitForURL(/\/changes\//);
    const { id, plan } = await api.change(page.url().split("/").at(-1)!);
    await api.post("admin", `/changes/${id}/approve`, { digest: plan.digest });
    await expect(review.status).toContainText("Succeeded");
  }

  await page.goto("/mutations/playground");
  await write(ruleFor(namespace, "add"));
  await expect(editor.locator(".cm-line:has-text('action: add') + * [role=note]")).toContainText('no action "add"');
  await expect(propose).toBeDisabled();
  await write(ruleFor(namespace));
  await expect(trace).toContainText(
    `Did not matchThe rule is for the namespaces ${namespace}, and this object is in shop`,
  );

  await page.getByRole("button", { name: "Pick from the cluster" }).click();
  await form.field("Namespace").fill(namespace);
  await form.choose("Name", "web");
  await page.getByRole("button", { name: "Use this object" }).click();
  await expect(result).toContainText("metadata.labels.ownernot setteam-web");
  await result.getByRole("radio", { name: "JSON Patch" }).click();
  const patch = JSON.parse(await result.locator("pre").last().innerText());
  expect(patch).toContainEqual({ op: "add", path: "/metadata/labels/owner", value: "team-web" });

  await propose.click();
  await expect(review.region("Effect on existing objects")).toContainText(
    /1 object in .*\/web1 fieldmetadata.labels.owner.*team-web/,
  );
  await expectFit(page);
  await loseNextAction(page, "request");
  await form.submit("Everything needs an owner.");
  await expect(main).toContainText("did not answer");
  await page.goBack();
  await expect(editor).toContainText("metadata.labels.owner");
  await propose.click();
  await expect(form.field("Reason")).toHaveValue("Everything needs an owner.");
  await form.submitButton.click();
  await approveAsAdmin();

  const change = await api.submit({ type: "stack-apply", namespace, stack: "api", manifests });
  await review.open(change);
  await expect(review.step(`Deployment ${namespace}/api`)).toContainText(`owner: team-apirule ${namespace}`);
  await api.approve(change);
  await expect(review.status).toContainText("Succeeded");
  const { metadata } = await kube.get(`/apis/apps/v1/namespaces/${namespace}/deployments/api`);
  expect(metadata.labels.owner).toBe("team-api");

  await page.goto("/mutations");
  await page.getByRole("listitem", { name: namespace }).getByRole("link", { name: "Delete" }).click();
  const effect = review.region("Effect on existing objects");
  await expect(effect).toContainText(`Deployment ${namespace}/api was mutated by ${namespace}`);
  await expect(effect).not.toContainText(`${namespace}/web`);
  await form.submit("Owners are in the catalogue now.");
  await approveAsAdmin();
  expect((await kube.request("GET", `${rules}/${namespace}`)).status).toBe(404);
});

test("lists the rules in order with their faults, and names a rule in every view of a diff", async ({
  signedIn,
  kube,
}) => {
  const mutations = [{ action: "merge", location: "metadata..labels", template: {} }];
  await kube.apply(`${rules}/broken`, {
    apiVersion: "countersign.dev/v1alpha1",
    kind: "MutationRule",
    metadata: { name: "broken" },
    spec: { match: { kinds: ["Lease"], namespaces: ["nowhere"] }, mutations },
  });
  const { page, main, inbox, review } = await signedIn("approver");
  await page.goto("/mutations");
  await expect(review.region("Rules")).toContainText(
    /shop-memory-limit.*Namespacesshop.*shop-version-label.*brokenInvalid.*spec.mutations\[0\].location/,
  );
  await expect(review.region("Admission webhook")).toContainText("Off");
  await expectFit(page);
  await main.getByRole("listitem", { name: "broken" }).getByRole("link", { name: "Edit" }).click();
  await expect(playgroundOf(page).editor.getByRole("note")).toContainText("expected a field name");
  await kube.delete(`${rules}/broken`);

  await inbox.openChange("Release 1.6");
  const step = review.step("Deployment shop/gift-cards");
  await expect(step).toContainText('"app.kubernetes.io/version"rule shop-version-label');
  for (const view of ["YAML", "Side by side"] as const) {
    await review.showAs(view);
    await expect(step).toContainText("app.kubernetes.io/version: 1.6.0rule shop-version-label");
  }
});

test("someone with one namespace is told why the rules are hidden, and can use the playground", async ({
  signedIn,
}) => {
  const { page, main } = await signedIn("guest");
  const { editor, result, trace, propose, write } = playgroundOf(page);
  await page.goto("/mutations");
  await expect(main).toContainText("takes a grant over the whole cluster");
  await main.getByRole("link", { name: "Open the playground" }).click();
  await write(ruleFor("shop"));
  await page.getByRole("button", { name: "Registry mirror" }).click();
  await expect(result).toContainText("mirror.example.com/nginx:1.27");
  await expect(propose).toBeDisabled();
  await expectFit(page);
  await page.getByRole("button", { name: "Bring back my text" }).click();
  await expect(editor).toContainText("metadata.labels.owner");

  await page.getByRole("radio", { name: "The cluster's rules" }).click();
  await expect(trace).toContainText("shop-memory-limitApplied");
});
