import { mkdir, writeFile } from "node:fs/promises";
import type { App } from "./pages/app";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { loseNextAction } from "./setup/network";

const withLongPortName = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1
          ports:
            - name: long-container-port-name
              containerPort: 8080
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  selector: { app: web }
  ports: [{ port: 80, targetPort: long-container-port-name }]
`;

const object = (kind: string, name: string, rest: string) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}\n`;

async function submitted({ page, newRequest }: App, reason: string) {
  await newRequest.submit(reason);
  await page.waitForURL(/\/changes\//);
  return { id: page.url().split("/").at(-1)! };
}

test("pasted manifests get a port name fixed, are reviewed, and reach the cluster", async ({ signedIn, kube }) => {
  const namespace = await kube.namespace("e2e");
  const developer = await signedIn("developer");
  const { page, stacks, newRequest: form } = developer;
  const previews: string[] = [];
  page.on("request", (request) => void (request.url().endsWith("/plans") && previews.push(request.postData()!)));

  await form.open({ namespace });
  await stacks.link("Apply manifests").click();
  await form.field("Stack name").fill("web");
  await stacks.paste(withLongPortName);
  const note = stacks.line("- name: long-container-port-name").locator("+ * [role=note]");
  await expect(note).toContainText(/IANA service name: at most 15 characters.*may have 63/);
  await expect(form.submitButton).toBeDisabled();
  await expectAccessible(page);

  await note.getByRole("button", { name: "Rename to long-cont-port" }).click();
  await expect(form.preview).toContainText("2 to create");
  await expect(stacks.notes).toHaveCount(0);
  expect(previews.map((body) => body.includes("long-container-port-name"))).toEqual([false]);

  await loseNextAction(page, "request");
  await form.submit("The first release.");
  await expect(developer.main).toContainText("did not answer");
  await expect(stacks.editor).toContainText("- name: long-cont-port");
  const change = await submitted(developer, "The first release.");

  const { review } = await signedIn("approver");
  await review.open(change);
  await expect(review.step(`Service ${namespace}/web`)).toContainText("targetPort: long-cont-port");
  await review.button("Approve").click();
  await expect(review.timeline).toContainText(/2 of 2 steps done.*Stage 1Service.*Stage 2Deployment/);
  const deployment = await kube.get(`/apis/apps/v1/namespaces/${namespace}/deployments/web`);
  expect(deployment.spec.template.spec.containers[0].ports[0].name).toBe("long-cont-port");
  const service = await kube.get(`/api/v1/namespaces/${namespace}/services/web`);
  expect(service.spec.ports[0].targetPort).toBe("long-cont-port");
});

test("an object in a new namespace is unverified until it has been written", async ({ signedIn, api }) => {
  const namespace = `e2e-new-${Date.now()}`;
  const manifests = [object("Namespace", namespace, ""), object("ConfigMap", "flags", "data: { a: b }")].join("---\n");
  const intent = { type: "stack-apply", namespace, stack: "web", manifests };
  const change = await api.submit(intent);
  const { review, main, heading } = await signedIn("admin");
  await review.open(change);
  await expect(heading).toContainText(`Apply stack ${namespace}/web: 2 to create`);
  const step = review.step(`ConfigMap ${namespace}/flags`);
  await expect(step).toContainText("Unverified");
  await expect(main).toContainText("could not be dry-run");
  await review.button("Approve").click();
  await expect(review.timeline).toContainText("2 of 2 steps done");
  await expect(step).not.toContainText(/Unverified|not accepted/);
  await expect(main).not.toContainText("could not be dry-run");
});

test("reads a folder with a UTF-16 file, and puts the cluster's refusal in its file", async ({
  signedIn,
  kube,
}, info) => {
  const namespace = await kube.namespace("e2e");
  const utf16 = (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const folder = info.outputPath("app");
  await mkdir(`${folder}/more`, { recursive: true });
  await writeFile(`${folder}/greeting.yaml`, utf16(object("ConfigMap", "greeting", "data: { text: Grüße }")));
  await writeFile(`${folder}/more/port.yml`, object("Service", "port", "spec:\n  ports: [{ port: 70000 }]"));
  await writeFile(`${folder}/README.md`, "Not a manifest.");

  const { page, main, stacks, newRequest: form } = await signedIn("developer");
  await stacks.openNew(namespace);
  await expect(stacks.editor).toBeVisible();
  await stacks.addFolder(folder);
  await expect(stacks.file.getByRole("option")).toHaveText(["app/greeting.yaml", "app/more/port.yml (1 finding)"]);
  await expect(main).toContainText("Left out 1 file");
  await page.getByRole("button", { name: "Next finding" }).click();
  await expect(stacks.notes).toContainText("70000");
  await page.getByRole("button", { name: "Remove this file" }).click();

  await stacks.drop("latin.yaml", Buffer.from("a: é", "latin1"));
  await expect(main).toContainText("latin.yaml is not UTF-8");
  await stacks.drop("dropped.yaml", utf16(object("ConfigMap", "dropped", "")));
  await expect(form.preview).toContainText("2 to create");
  await expect(form.preview).toContainText('text: "Grüße"');
});

test("edits a stack with a masked Secret, restores it after drift, and rolls it back", async ({
  signedIn,
  kube,
  api,
}) => {
  const namespace = await kube.namespace("e2e");
  const path = (plural: string) => `/api/v1/namespaces/${namespace}/${plural}/web`;
  const level = async () => (await kube.get(path("configmaps"))).data.level;
  const manifests = [
    object("ConfigMap", "web", "data:\n  level: info"),
    object("Secret", "web", "stringData:\n  password: swordfish"),
  ].join("---\n");
  const first = await api.submit({ type: "stack-apply", namespace, stack: "web", manifests });
  await api.approve(first);

  const developer = await signedIn("developer");
  const { page, main, stacks, review, newRequest: form } = developer;
  async function submitAndRun(reason: string) {
    const { id } = await submitted(developer, reason);
    await api.approve(await api.change(id));
    await expect(review.status).toContainText("Succeeded");
    await stacks.link(`Stack ${namespace}/web`).click();
  }

  await review.open(first);
  await expect(review.status).toContainText("Succeeded");
  await stacks.open(namespace, "/edit");
  await expect(main).toContainText("Leave one as it is to keep its value");
  await stacks.line("level: info").click();
  await page.keyboard.type("rmal");
  await stacks.line("password: '(hidden)'").click();
  await page.keyboard.type("\ntoken: abc");
  await expect(form.preview.getByRole("group", { name: `Secret ${namespace}/web`, exact: true })).toHaveText(
    /Updatedata.tokenSecret valueKey added$/,
  );
  expect(await page.content()).not.toMatch(new RegExp(`swordfish|${btoa("swordfish")}`));
  await submitAndRun("A token.");
  expect((await kube.get(path("secrets"))).data).toEqual({ password: btoa("swordfish"), token: btoa("abc") });

  await kube.patch(`${path("configmaps")}?fieldManager=kubectl-edit`, { data: { level: "debug" } });
  await stacks.drift.getByRole("button", { name: "Check now" }).click();
  await expect(stacks.drift.getByRole("definition")).toHaveText(["informal", "debug", "kubectl-edit"]);
  await stacks.link("Restore").click();
  await expect(form.preview).toContainText("1 to update");
  await submitAndRun("Undo the hand edit.");
  expect(await level()).toBe("informal");

  await stacks.link("Revisions").click();
  await page.getByRole("group", { name: "Revision 1" }).getByRole("link", { name: "Roll back" }).click();
  await expect(form.preview).toContainText("Key removed");
  await submitAndRun("Back to the start.");
  expect(await level()).toBe("info");
  expect((await kube.get(path("secrets"))).data).toEqual({ password: btoa("swordfish") });

  await stacks.link("Promote").click();
  await form.field("Namespace").fill(namespace);
  await expect(main).toContainText("Choose another cluster, namespace or name.");
  await form.field("Stack name").fill("copy");
  await form.field("Namespace").fill("default");
  await expect(form.preview).toContainText(/to stack default\/copy.*2 to create/);
});

test("a restore leaves out the objects that are unticked", async ({ signedIn, kube, api }) => {
  const namespace = await kube.namespace("e2e");
  const path = (name: string) => `/api/v1/namespaces/${namespace}/configmaps/${name}`;
  const manifests = ["flags", "limits"].map((name) => object("ConfigMap", name, "data: { level: info }")).join("---\n");
  const first = await api.submit({ type: "stack-apply", namespace, stack: "web", manifests });
  await api.approve(first);
  const developer = await signedIn("developer");
  const { page, main, stacks, review, newRequest: form } = developer;
  await review.open(first);
  await expect(review.status).toContainText("Succeeded");
  for (const name of ["flags", "limits"])
    await kube.patch(`${path(name)}?fieldManager=kubectl-edit`, { data: { level: "debug" } });

  await stacks.open(namespace);
  await stacks.drift.getByRole("button", { name: "Check now" }).click();
  await stacks.link("Restore").click();
  await expect(form.preview).toContainText("2 to update");
  const box = (name: string) => main.getByRole("checkbox", { name: `ConfigMap ${namespace}/${name}` });
  await box("flags").uncheck();
  await box("limits").uncheck();
  await expect(main).toContainText("Tick an object to restore.");
  await box("flags").check();
  await page.reload();
  await expect(box("limits")).not.toBeChecked();
  await expect(form.preview).toContainText("1 to update");
  await expectAccessible(page);

  await api.approve(await api.change((await submitted(developer, "Undo one edit.")).id));
  await expect(review.status).toContainText("Succeeded");
  const levels = ["flags", "limits"].map(async (name) => (await kube.get(path(name))).data.level);
  expect(await Promise.all(levels)).toEqual(["info", "debug"]);
});

test("a stack shows the health of its objects now, and the audit trail has its turn", async ({
  signedIn,
  kube,
  api,
}) => {
  const namespace = await kube.namespace("e2e");
  const workload = withLongPortName.replaceAll("long-container-port-name", "http");
  const manifests = [workload, object("ConfigMap", "flags", "data: { a: b }")].join("---\n");
  const change = await api.submit({ type: "stack-apply", namespace, stack: "web", manifests });
  await api.approve(change);

  const { page, main, stacks, review } = await signedIn("developer");
  await review.open(change);
  await expect(review.status).toContainText("Succeeded");
  const status = main.getByRole("status", { name: "Status" });
  await stacks.open(namespace);
  await expect(status).toContainText("Healthy", { timeout: 30_000 });

  await kube.delete(`/api/v1/namespaces/${namespace}/configmaps/flags`);
  await kube.patch(`/apis/apps/v1/namespaces/${namespace}/deployments/web`, { spec: { paused: true } });
  await expect(async () => {
    await stacks.drift.getByRole("button", { name: "Check now" }).click();
    await expect(main.getByRole("region", { name: "Objects" })).toContainText(
      /flagsMissing.*Deployment.*Suspended.*its rollout is paused.*Service/,
      { timeout: 2000 },
    );
  }).toPass();
  await expect(status).toContainText("Degraded");
  await expect(main).toContainText(`The stack is degradedConfigMap ${namespace}/flags: it is missing`);
  await expectAccessible(page);

  await page.goto(`/stacks?state=unhealthy&namespace=${namespace}`);
  await expect(main.getByRole("list", { name: "Stacks" })).toContainText(/it is missing.*Degraded/);
  await page.goto(`/audit?namespace=${namespace}`);
  const entry = main.getByRole("listitem").filter({ hasText: "found a stack degraded" });
  await expect(entry).toHaveCount(1);
  await entry.getByRole("link", { name: `${namespace}/web` }).click();
  await expect(status).toContainText("Degraded");
});

test("the pages of the demo's stack pass axe in both themes, and fit a phone", async ({ signedIn }) => {
  const { page, main, stacks, inbox } = await signedIn("approver");
  async function check(loaded: string) {
    await expect(main).toContainText(loaded);
    await expectAccessible(page);
    await page.setViewportSize({ width: 360, height: 740 });
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBe(360);
    await page.setViewportSize({ width: 1280, height: 800 });
  }

  await page.goto("/stacks?q=gift&state=in-sync");
  await expect(main).toContainText("No stack matches");
  await page.getByLabel("State").selectOption("drifted");
  await check("shop/gift-cards");
  await main.getByRole("link", { name: "shop/gift-cards" }).click();
  await check("kubectl-edit");
  for (const [link, loaded] of [
    ["Revisions", "First release"],
    ["Compare", "spec.replicas"],
    ["Manifests", "settings.yaml"],
  ] as const) {
    await stacks.link(link).first().click();
    await check(loaded);
  }
  await stacks.link("Delete").click();
  await expect(main).toContainText("5 to delete");
  await page.goto("/stacks/sandbox/shop/gift-cards/edit");
  await check("field-conflict");

  await inbox.openChange("Release 1.6");
  await check("Value changed");
});

test("a promotion's conflict is settled in the form, and the review says what is kept", async ({
  signedIn,
  kube,
  api,
}) => {
  test.slow();
  const [staging, production] = [await kube.namespace("e2e"), await kube.namespace("e2e")];
  const developer = await signedIn("developer");
  const { page, main, newRequest: form } = developer;
  for (const [namespace, data] of [
    [staging, "version: v1, level: debug, host: staging.example"],
    [production, "version: v1, level: warn, host: shop.example"],
    [staging, "version: v2, level: trace, host: staging.example"],
  ]) {
    const manifests = object("ConfigMap", "settings", `data: { ${data} }`);
    const change = await api.submit({ type: "stack-apply", namespace, stack: "web", manifests });
    await api.approve(change);
    await expect.poll(async () => (await api.change(change.id)).status).toBe("succeeded");
  }

  await page.goto(`/stacks/sandbox/${staging}/web/promote?cluster=sandbox&namespace=${production}&stack=web`);
  await expect(form.preview).toContainText("Not settled");
  await expect(form.submitButton).toBeDisabled();
  await expect(main.getByRole("checkbox", { name: "Copy Secrets" })).not.toBeChecked();
  await expectAccessible(page);
  const conflict = main.getByRole("radiogroup", { name: "ConfigMap/settings:data.level" });
  await conflict.getByRole("radio", { name: "Keep the target's" }).check();
  await expect(form.preview).toContainText("1 to update");
  const change = await submitted(developer, "Release version 2.");

  const approver = await signedIn("approver");
  await approver.review.open(change);
  const part = (name: string) => approver.main.getByRole("group", { name, exact: true });
  await expect(part("Changed in both")).toContainText(/data.level.*Keeps the target's.*warn.*trace/);
  await expect(part("Kept")).toContainText(/data.host.*shop.example.*staging.example/);
  await approver.review.button("Approve").click();
  await expect(approver.review.status).toContainText("Succeeded");
  const { data } = await kube.get(`/api/v1/namespaces/${production}/configmaps/settings`);
  expect(data).toEqual({ version: "v2", level: "warn", host: "shop.example" });
});
