import { mkdir, writeFile } from "node:fs/promises";
import { packChart } from "@/lib/helm/archive";
import { chartFiles } from "@/testing/chart-files";
import { helmOn } from "@/testing/helm-releases";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

const chart = {
  "values.yaml": { relay: "", team: "" },
  "templates/login.yaml": `apiVersion: v1
kind: Secret
metadata: { name: login, labels: { team: {{ .Values.team }} } }
stringData: { password: {{ randAlphaNum 16 | quote }}, relay: {{ .Values.relay }} }
`,
};

test("a Helm release is adopted from the Stacks page with its secrets unseen, and its records are retired", async ({
  signedIn,
  demo,
  kube,
  api,
}, { outputDir }) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  const secrets = `/api/v1/namespaces/${namespace}/secrets`;
  await helmOn(demo.kubeconfig, namespace)("install web", chart, { relay: "swordfish-9", team: "pay" });
  const { data } = await kube.get(`${secrets}/login`);
  await mkdir(outputDir, { recursive: true });
  await writeFile(`${outputDir}/shop.tgz`, await packChart(chartFiles(chart)));

  const { page, main, charts, stacks, newRequest: form } = await signedIn("developer");
  async function submitAndRun() {
    await form.submit("We leave Helm.");
    await page.waitForURL(/\/changes\//);
    const id = page.url().split("/").at(-1)!;
    await api.approve(await api.change(id));
    await expect.poll(async () => (await api.change(id)).status, { timeout: 45_000 }).toBe("succeeded");
  }

  // No change has been made in the namespace yet.
  await page.goto("/stacks");
  await main.getByRole("combobox", { name: "Cluster" }).selectOption(demo.cluster);
  await main.getByRole("combobox", { name: "Namespace" }).selectOption(namespace);
  await expect(main.getByRole("list", { name: "Helm releases" })).toContainText(/web.*shop 1\.0\.0.*deployed/);
  await expectAccessible(page);
  await expectFitsPhone(page);
  await stacks.link("Adopt").click();
  await expect(charts.line("relay")).toContainText("(hidden)");
  await expect(charts.line("team")).toHaveText("team: pay");
  await charts.switchTo("Upload");
  await charts.upload("an archive", `${outputDir}/shop.tgz`);
  await expect(form.preview).toContainText('"helm uninstall" deletes');
  expect(await page.content()).not.toMatch(new RegExp(`swordfish|${data.relay}|${data.password}`));
  await expectAccessible(page);
  await submitAndRun();

  await stacks.open(namespace);
  await expect(main).toContainText(/Helm still has the release web.*"helm upgrade"/);
  await stacks.link("Retire its records").click();
  await expect(form.preview).toContainText("sh.helm.release.v1.web.v1");
  await submitAndRun();
  expect((await kube.get(secrets)).items).toMatchObject([{ metadata: { name: "login" }, data }]);

  const asked = page.waitForResponse(/helm-releases/);
  await stacks.open(namespace);
  expect(await (await asked).json()).toEqual({ items: [] });
  await expect(main).not.toContainText("Helm still has");
});
