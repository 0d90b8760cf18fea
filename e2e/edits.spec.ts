import type { App } from "./pages/app";
import type { apiOf } from "./setup/api";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";

const lineOf = ({ page }: App, text: string) => page.locator(".cm-line", { hasText: text });

/** Replaces the last characters of a line in the editor. */
async function retype(app: App, line: string, old: string, text: string) {
  await lineOf(app, line).click();
  await app.page.keyboard.press("End");
  for (let i = 0; i < old.length; i += 1) await app.page.keyboard.press("Shift+ArrowLeft");
  await app.page.keyboard.insertText(text);
}

async function submitAndRun({ page, review, newRequest }: App, api: ReturnType<typeof apiOf>) {
  await newRequest.submit("It is needed.");
  await page.waitForURL("/changes/*");
  await api.approve(await api.change(page.url().split("/").at(-1)!));
  await expect(review.status).toContainText("Succeeded");
}

test("the Edit form keeps an image that a colleague set while it was open", async ({
  signedIn,
  kube,
  api,
  workload,
}) => {
  const path = `/apis/apps/v1/namespaces/${workload.target.namespace}/deployments/web`;
  const containers = async () => (await kube.get(path)).spec.template.spec.containers;
  const app = await signedIn("developer");
  const { page, newRequest: form } = app;
  await form.open({ type: "edit", ...workload.target });
  await expect(lineOf(app, "kind: Deployment")).toBeVisible();
  const image = "registry.example.com/web:2.0.0";
  await kube.patch(path, { spec: { template: { spec: { containers: [{ ...(await containers())[0], image }] } } } });

  await page.locator(".cm-scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight / 2));
  await retype(app, "cpu: 1m", "1m", "2m");
  await expect(form.preview).toContainText("requests.cpu");
  await expect(form.preview).not.toContainText(/\.image|has been changed since/);
  await submitAndRun(app, api);
  expect(await containers()).toMatchObject([{ image, resources: { requests: { cpu: "2m" } } }]);
});

test("a form says so when a colleague has changed the same field", async ({ signedIn, kube, workload }) => {
  const path = `/apis/apps/v1/namespaces/${workload.target.namespace}/deployments/web`;
  const { page, newRequest: form } = await signedIn("developer");
  async function setDirectly(fields: object) {
    const [container] = (await kube.get(path)).spec.template.spec.containers;
    await kube.patch(path, { spec: { template: { spec: { containers: [{ ...container, ...fields }] } } } });
  }
  const cases = [
    ["scale", "Replicas", "1", () => workload.scaleDirectly(2), "3", "from 1 to 2"],
    ["set-image", "Image", /:1\.0\.0$/, () => setDirectly({ image: "web:2" }), "web:3", 'to "web:2"'],
    [
      "set-resources",
      "CPU request",
      "1m",
      () => setDirectly({ resources: { requests: { cpu: "2m" } } }),
      "3m",
      'from "1m" to "2m"',
    ],
  ] as const;
  for (const [type, field, shown, colleague, typed, words] of cases) {
    await form.open({ type, ...workload.target });
    await expect(form.field(field)).toHaveValue(shown);
    await colleague();
    await form.field(field).fill(typed);
    await expect(form.preview).toContainText(words);
    // Coming back to the tab reads the object again, which must not make the request forget what it was written for.
    const readAgain = page.waitForResponse(/\/deployments\/web/);
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));
    await readAgain;
    const asked = page.waitForResponse("**/plans");
    await form.field(field).fill(typed.replace("3", "4"));
    expect((await (await asked).json()).findings).toContainEqual(expect.objectContaining({ code: "edit-conflict" }));
  }
  await expectAccessible(page);
});

test("a password that is typed over a mask is stored as typed", async ({ signedIn, kube, api }) => {
  const namespace = await kube.namespace("edits");
  const secrets = `/api/v1/namespaces/${namespace}/secrets`;
  const keystore = "/wANCg==";
  await kube.post(secrets, { metadata: { name: "db" }, data: { password: btoa("old"), keystore } });
  const app = await signedIn("developer");
  const form = app.newRequest;
  await form.open({ type: "edit", namespace, kind: "Secret", name: "db" });
  await retype(app, "password:", "'(hidden)'", '"Password1234\\n"');
  await expect(form.preview).toContainText("ends in a line break");
  await retype(app, "password:", '"Password1234\\n"', "Password1234");
  await expect(form.preview).not.toContainText("ends in a line break");
  await submitAndRun(app, api);
  expect((await kube.get(`${secrets}/db`)).data).toEqual({ password: btoa("Password1234"), keystore });
});

test("the same in a stack's manifests", async ({ signedIn, kube, api }) => {
  const namespace = await kube.namespace("edits");
  const data = { password: btoa("old"), keystore: "/wANCg==" };
  const manifests = JSON.stringify({ apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, data });
  const first = await api.approve(await api.submit({ type: "stack-apply", namespace, stack: "web", manifests }));
  await expect.poll(async () => (await api.change(first.id)).status).toBe("succeeded");
  const app = await signedIn("developer");
  await app.stacks.open(namespace, "/edit");
  await retype(app, "password:", "'(hidden)'", "Password1234");
  await expect(app.newRequest.preview).toContainText("Value changed");
  await submitAndRun(app, api);
  const stored = await kube.get(`/api/v1/namespaces/${namespace}/secrets/db`);
  expect(stored.data).toEqual({ ...data, password: btoa("Password1234") });
});

test("a ConfigMap's file keeps its CRLF, and the line that a colleague changed", async ({ signedIn, kube, api }) => {
  const namespace = await kube.namespace("edits");
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  const data = (...lines: string[]) => ({ "app.ini": lines.map((line) => `${line}\r\n`).join("") });
  await kube.post(path, { metadata: { name: "app" }, data: data("a=1", "b=1", "c=1") });
  const app = await signedIn("developer");
  const form = app.newRequest;

  await form.open({ type: "set-config", namespace, kind: "ConfigMap", name: "app" });
  await expect(form.field("Value of app.ini")).toHaveValue("a=1\nb=1\nc=1\n");
  await kube.patch(`${path}/app`, { data: data("a=1", "b=1", "c=2") });
  await form.field("Value of app.ini").fill("a=2\nb=1\nc=1\n");
  await expect(form.preview).toContainText("a=2");
  await submitAndRun(app, api);
  expect((await kube.get(`${path}/app`)).data).toEqual(data("a=2", "b=1", "c=2"));

  await form.open({ type: "edit", namespace, kind: "ConfigMap", name: "app" });
  await retype(app, "b=1", "1", "2\n    new=1");
  await expect(form.preview).toContainText("new=1");
  await expect(app.page.getByRole("checkbox", { name: /^Convert line ends/ })).not.toBeChecked();
  await expectAccessible(app.page);
  await submitAndRun(app, api);
  expect((await kube.get(`${path}/app`)).data).toEqual(data("a=2", "b=2", "new=1", "c=2"));
});
