import { execFileSync } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { create } from "tar";
import type { App } from "./pages/app";
import type { apiOf } from "./setup/api";
import { expectAccessible } from "./setup/axe";
import { repositoryOf } from "./setup/demo";
import { expect, test as base } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

type Api = ReturnType<typeof apiOf>;
type Wishlist = { namespace: string; repository: string; apply: (version: string, values: string) => Promise<void> };

async function run(api: Api, { id }: { id: string }) {
  await api.approve(await api.change(id));
  await expect.poll(async () => (await api.change(id)).status, { timeout: 45_000 }).toBe("succeeded");
}

const test = base.extend<{ wishlist: Wishlist }>({
  async wishlist({ kube, http, api, demo }, use) {
    const namespace = await kube.namespace("e2e");
    const { body } = await http.developer.get(`/chart-repositories?cluster=${demo.cluster}&namespace=${namespace}`);
    const repository = body.items[0].url;
    async function apply(version: string, values: string) {
      const chart = { repository, name: "wishlist", version };
      await run(api, await api.submit({ type: "stack-apply", namespace, stack: "web", chart, values }));
    }
    await use({ namespace, repository, apply });
  },
});
test.slow();

async function submitAndRun({ page, newRequest }: App, api: Api) {
  await newRequest.submit("A release.");
  await page.waitForURL(/\/changes\//);
  await run(api, { id: page.url().split("/").at(-1)! });
}

async function writeFolder(folder: string, files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
}

const greeter = {
  "Chart.yaml": "apiVersion: v2\nname: greeter\nversion: 0.1.0\n",
  "values.yaml": "greeting: hello\nwho: world\n",
  "templates/greeting.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  text: {{ required "say who" .Values.who | printf "%s %s" .Values.greeting | quote }}
`,
};

test("a chart is chosen, its values are checked on their lines, and its stack shows what it runs", async ({
  signedIn,
  wishlist: { namespace, repository },
  kube,
  api,
}) => {
  const developer = await signedIn("developer");
  const { page, main, charts, stacks, review, newRequest: form } = developer;
  await page.goto("/stacks");
  await stacks.link("Install a chart").first().click();
  await form.field("Namespace").fill(namespace);
  await form.field("Stack name").fill("web");
  await expect(form.field("Repository")).toHaveValue(repository);
  await form.choose("Chart", "wishlist");
  await expect(form.field("Version")).toHaveValue("1.1.0");
  await form.field("Version").focus();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(charts.chosen).toContainText("wishlist 1.0.0 · app 2.3.0");
  await charts.defaults.press("x");
  await expect(charts.defaults).toHaveText(/^# How many Pods/);
  await expect(form.preview).toContainText("4 to create");

  await charts.setValues("replicas: 2\nmaxItems: @20\n");
  await expect(charts.line("maxItems").locator("+ * [role=note]")).toContainText("Blocker");
  await expect(form.submitButton).toBeDisabled();
  await charts.setValues("replicas: 2\nmaxItem: 20\n");
  await expect(charts.line("maxItem").locator("+ * [role=note]")).toContainText(/Warning.*maxItems/);
  await expectAccessible(page);
  await expectFitsPhone(page);
  await form.preview.getByRole("button", { name: "Go to line 2" }).click();
  await page.keyboard.press("Shift+Home");
  await page.keyboard.insertText("maxItems: 20");
  await expect(form.preview).toContainText('MAX_ITEMS: "20"');
  await expect(charts.notes).toHaveCount(0);
  await submitAndRun(developer, api);
  expect((await kube.get(`/apis/apps/v1/namespaces/${namespace}/deployments/web`)).spec.replicas).toBe(2);

  await stacks.open(namespace);
  await expect(main).toContainText(`wishlist 1.0.0 · app 2.3.0${repository}`);
  await expect(review.region("Notes")).toContainText(`http://web.${namespace}.svc`);
  await expect(review.region("Values")).toContainText("maxItems: 20");
  await expect(stacks.link("Upgrade to 1.1.0")).toBeVisible();
  await expect(stacks.link("Edit in the form")).toHaveCount(0);
  await expectAccessible(page);
  await expectFitsPhone(page);
});

test("an upgrade starts from the masked values and keeps their secret, and each revision shows its own", async ({
  signedIn,
  wishlist: { namespace, apply },
  kube,
  api,
}) => {
  await apply("1.0.0", "maxItems: 20\nadmin:\n  password: swordfish-9\n");
  const developer = await signedIn("developer");
  const { page, main, charts, stacks, review, newRequest: form } = developer;
  await stacks.open(namespace);
  await stacks.link("Upgrade to 1.1.0").click();
  await expect(form.field("Version")).toHaveValue("1.1.0");
  await expect(charts.line("password")).toContainText("(hidden)");
  await charts.retype("maxItems", "maxItems: 30");
  await expect(form.preview).toContainText(/MAX_ITEMS.*30/);
  expect(await page.content()).not.toMatch(new RegExp(`swordfish|${btoa("swordfish")}`));
  await submitAndRun(developer, api);
  const secret = await kube.get(`/api/v1/namespaces/${namespace}/secrets/web`);
  expect(atob(secret.data.ADMIN_PASSWORD)).toBe("swordfish-9");

  await stacks.open(namespace, "?tab=revisions");
  const revision = (number: number) => main.getByRole("group", { name: `Revision ${number}` });
  await expect(revision(2)).toContainText("wishlist 1.1.0");
  await expect(revision(1)).toContainText("wishlist 1.0.0");
  await revision(1).getByRole("link", { name: "Values and manifests" }).click();
  await expect(review.region("Values")).toContainText(/maxItems: 20.*\(hidden\)/);
  await expect(review.region("Notes")).toContainText("Wishlist 2.3.0");
  await expectAccessible(page);

  await stacks.link("Edit").click();
  await expect(charts.line("maxItems")).toHaveText("maxItems: 30");
  await charts.switchTo("Text and files");
  await expect(main).toContainText("would no longer come from the chart wishlist");
});

test("typed values last through Back, and are in neither the address nor the browser's storage", async ({
  signedIn,
  wishlist: { namespace },
}) => {
  const { page, main, heading, charts, newRequest: form } = await signedIn("developer");
  await charts.openNew(namespace);
  await form.choose("Chart", "wishlist");
  await charts.setValues("anything: swordfish\n");
  await page.getByRole("link", { name: "Stacks", exact: true }).first().click();
  await expect(heading).toHaveText("Stacks");
  await page.goBack();
  await expect(charts.values).toContainText("swordfish");

  const stored = () => page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }, location.href]));
  await expect.poll(stored).toMatch(/wishlist.*lost|lost.*wishlist/);
  expect(await stored()).not.toContain("swordfish");
  page.on("dialog", (dialog) => dialog.accept());
  await page.reload();
  await expect(main).toContainText("The values that you typed are gone");
  await expect(form.field("Chart")).toHaveValue("wishlist");
});

test("an edit takes in a revision that was applied meanwhile, and regenerates only when asked", async ({
  signedIn,
  wishlist: { namespace, apply },
}) => {
  await apply("^1.0.0, <1.1.0", "replicas: 1\n\n# Lists\nmaxItems: 20\n");
  const { page, main, charts, stacks, newRequest: form } = await signedIn("developer");
  await stacks.open(namespace, "/edit");
  await expect(form.field("Version")).toHaveValue("1.0.0");
  await charts.retype("replicas", "replicas: 3");
  await apply("1.1.0", "replicas: 1\n\n# Lists\nmaxItems: 40\n");
  await expect(form.preview).toContainText("from revision 1 to 2", { timeout: 30_000 });
  await main.getByRole("button", { name: "Bring it into the form" }).click();
  await expect(charts.values).toContainText(/replicas: 3.*maxItems: 40/);
  await expect(form.field("Version")).toHaveValue("1.1.0");
  await expect(form.preview).toContainText("1 to update");
  await expect(form.preview).not.toContainText("from revision 1 to 2");

  await page.getByRole("checkbox", { name: /^Regenerate.*lock the application out/ }).check();
  await expect(form.preview).toContainText("2 to update");
});

test("a withdrawn change opens on its chart and its values, and keeps its secret", async ({
  signedIn,
  wishlist: { namespace, repository },
  api,
}) => {
  const chart = { repository, name: "wishlist", version: "1.0.0" };
  const values = "maxItems: 7\nadmin:\n  password: swordfish-9\n";
  const change = await api.submit({ type: "stack-apply", namespace, stack: "web", create: true, chart, values });
  await api.post("developer", `/changes/${change.id}/withdraw`, {});
  const { main, charts, stacks, review, newRequest: form } = await signedIn("developer");
  await review.open(change);
  await stacks.link("Edit and resubmit").click();
  await expect(main).toContainText("to keep the value that was asked for");
  await expect(form.field("Version")).toHaveValue("1.0.0");
  await expect(charts.line("password")).toContainText("(hidden)");
  await expect(form.preview).toContainText('MAX_ITEMS: "7"');
});

test("a repository that does not answer leaves the stack's page whole, and one that lists nothing takes a typed name", async ({
  signedIn,
  wishlist: { namespace, apply },
}) => {
  await apply("1.0.0", "maxItems: 20\n");
  const { page, main, charts, stacks, review, newRequest: form } = await signedIn("developer");
  await page.route("**/api/v1/chart-versions?*", (route) => route.abort());
  await page.route("**/api/v1/charts?*", (route) => route.fulfill({ json: { items: [] } }));
  await stacks.open(namespace);
  await expect(main).toContainText("Could not look for a newer version");
  await expect(review.region("Values")).toContainText("maxItems: 20");
  await expect(main.getByRole("alert")).toHaveCount(0);

  await stacks.link("Edit").click();
  await expect(main).toContainText("This repository lists no charts. Type the name.");
  await form.field("Version").fill("9.9.9");
  await expect(main.getByRole("alert").first()).toContainText(/could not be read.*1\.1\.0/);
  await form.field("Version").fill("1.1.0");
  await expect(charts.chosen).toContainText("wishlist 1.1.0");
});

test("a folder or an archive is uploaded, and its README runs and loads nothing", async ({
  signedIn,
  kube,
  api,
}, info) => {
  const namespace = await kube.namespace("e2e");
  const readme = `# Greeter

<img src="https://images.example/a.png" onerror="document.title = 'ran'">

![A badge](https://images.example/b.png) and [a link](javascript:alert(1))
`;
  const folder = info.outputPath("greeter");
  await writeFolder(folder, { ...greeter, "README.md": readme });
  await create({ gzip: true, file: `${folder}.tgz`, cwd: dirname(folder) }, ["greeter"]);
  await writeFolder(folder, { ".helmignore": "*.bak\n", "templates/old.bak": "{{ fail }}" });

  const developer = await signedIn("developer");
  const { page, main, charts, stacks, newRequest: form } = developer;
  await stacks.openNew(namespace);
  await charts.switchTo("Helm chart");
  await charts.switchTo("Upload");
  await charts.upload("a folder", `${folder}/templates`);
  await expect(main).toContainText("There is no Chart.yaml in the folder templates.");
  await charts.upload("a folder", folder);
  await expect(main).toContainText("The folder greeter: 5 files, and 1 ignored");
  await charts.switchTo("README");
  await expect(charts.readme).toContainText('<img src="https://images.example/a.png"');
  await expect(charts.readme.locator("img, a")).toHaveCount(0);

  await charts.setValues('who: ""\n');
  await expect(form.preview).toContainText(/say who.*templates\/greeting.yaml, line 6/);
  await expect(charts.notes).toHaveCount(0);
  await charts.setValues("who: you\n");
  await expect(form.preview).toContainText("hello you");
  await expectAccessible(page);
  await expectFitsPhone(page);
  await submitAndRun(developer, api);

  await stacks.open(namespace, "/edit");
  await expect(main).toContainText("No chart has been uploaded yet.");
  await charts.upload("an archive", `${folder}.tgz`);
  await charts.retype("who", "who: all");
  await expect(form.preview).toContainText("hello all");
});

test("a chart in Git takes its values files in order, and an edit opens on them", async ({ signedIn, kube, api }) => {
  const namespace = await kube.namespace("e2e-git");
  const folder = repositoryOf(dirname(process.env.COUNTERSIGN_E2E_DEMO!));
  const variants = { "eu.yaml": "greeting: hallo\nwho: Europe\n", "prod.yaml": "who: customers\n" };
  await writeFolder(`${folder}/greeter`, { ...greeter, ...variants });
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const author = ["-c", "user.name=Test", "-c", "user.email=writer@test.example"];
  for (const command of ["init --quiet", "add --all", "commit --quiet --allow-empty -m Greet"])
    execFileSync("git", ["-C", folder, ...author, ...command.split(" ")], { env });

  const developer = await signedIn("developer");
  const { page, charts, stacks, review, newRequest: form } = developer;
  await charts.openNew(namespace);
  await charts.switchTo("Git folder");
  await form.field("Path").fill("greeter");
  await expect(charts.chosen).toContainText("greeter 0.1.0");
  await form.choose("Values file 1", "greeter/prod.yaml");
  await form.choose("Values file 2", "greeter/eu.yaml");
  await expect(form.preview).toContainText("hallo Europe");
  await page.getByRole("button", { name: "Remove values file 1" }).click();
  await form.choose("Values file 2", "greeter/prod.yaml");
  await expect(form.preview).toContainText("hallo customers");
  await expectAccessible(page);
  await expectFitsPhone(page);
  await submitAndRun(developer, api);

  await stacks.open(namespace);
  await expect(review.region("Values")).toContainText(/greeter\/eu.yaml.*hallo.*greeter\/prod.yaml.*customers/);
  await stacks.link("Edit").click();
  await expect(form.field("Values file 2")).toHaveValue("greeter/prod.yaml");
  await charts.setValues("greeting: hej\n");
  await expect(form.preview).toContainText("hej customers");
});
