import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

test("the new-service form puts what was typed on the cluster, and asks before it overwrites", async ({
  signedIn,
  kube,
  api,
}) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  const { page, main, newRequest: form } = await signedIn("developer");
  const button = (name: string | RegExp) => main.getByRole("button", { name });

  await form.open({ namespace });
  await main.getByRole("link", { name: "New service" }).click();
  await form.field("Image").fill("registry.example.com/web:1");
  await form.field("Name").fill("web");
  await form.field("Port name").fill("http-storefront-public");
  await expect(main.getByRole("group", { name: "port 1" })).toContainText(/has 22 characters.*at most 15/);
  await button(/^Rename to /).click();
  const portName = await form.field("Port name").inputValue();

  const env = Object.entries({ DROPPED: "x", FLAG: "on", MODE: "0644", PAIR: "a: b" }).map(([name, value]) => ({
    name,
    value,
  }));
  for (const { name, value } of env) {
    await button("Add a variable").click();
    await form.field("Variable").last().fill(name);
    await form.field("Value").last().fill(value);
  }
  await button("Remove variable 1").click();
  await form.field("Readiness path").fill("/ready");
  await form.field("Host").fill("web.example.com");
  await expect(main.getByRole("region", { name: "YAML" })).toContainText('value: "0644"');
  await expect(form.preview).toContainText("Ingress");
  await form.submit("The shop needs a front.");
  await page.waitForURL(/\/changes\//);

  const { id } = await api.approve(await api.change(page.url().split("/").at(-1)!));
  await expect.poll(async () => (await api.change(id)).status).toBe("succeeded");
  const { spec } = await kube.get(`/apis/apps/v1/namespaces/${namespace}/deployments/web`);
  expect(spec.template.spec.containers).toMatchObject([
    { env: env.slice(1), ports: [{ name: portName }], readinessProbe: { httpGet: { path: "/ready" } } },
  ]);
  expect((await kube.get(`/api/v1/namespaces/${namespace}/services/web`)).spec.ports).toMatchObject([
    { targetPort: portName },
  ]);
  const ingress = await kube.get(`/apis/networking.k8s.io/v1/namespaces/${namespace}/ingresses/web`);
  expect(ingress.spec.rules).toMatchObject([{ host: "web.example.com" }]);

  await page.goto("/stacks");
  await main.getByRole("link", { name: "New service" }).click();
  await form.field("Image").fill("registry.example.com/other:1");
  await form.field("Namespace").fill(namespace);
  await form.field("Name").fill("web");
  await expect(main).toContainText(`The stack ${namespace}/web exists`);
  await expect(form.preview).toContainText("Ingress");
  await expect(form.submitButton).toBeDisabled();
  await button("Add a variable").click();
  await form.field("Port name").fill("Not-A-Port-Name");
  await expectAccessible(page);
  await expectFitsPhone(page);
  await button("Remove variable 1").click();
  await button(/^Rename to /).click();
  await expect(form.preview).toContainText("Ingress");
  await expectAccessible(page);
  await expectFitsPhone(page);
  await main.getByLabel("Overwrite it").check();
  await expect(form.submitButton).toBeEnabled();
});
