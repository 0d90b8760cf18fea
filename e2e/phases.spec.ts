import { printManifests } from "@/lib/manifests/print";
import { runCli } from "@/testing/cli";
import { workload } from "@/testing/objects";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

function migration(tag: string, annotations = {}) {
  const containers = [{ name: "task", image: `registry.example.com/task:${tag}` }];
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "migrate", annotations: { "helm.sh/hook": "pre-install,pre-upgrade", ...annotations } },
    spec: { backoffLimit: 0, template: { spec: { restartPolicy: "Never", containers } } },
  };
}

/** A database in an early wave, and a web server whose settings have the version in their name. */
function app(version: number) {
  const [name, image] = [`settings-${version}`, `registry.example.com/app:${version}`];
  const db = workload("Deployment", "db", { replicas: 1 }, image);
  const containers = [{ name: "app", image, envFrom: [{ configMapRef: { name } }] }];
  const template = { metadata: { labels: { app: "web" } }, spec: { containers } };
  return [
    { ...db, metadata: { ...db.metadata, annotations: { "argocd.argoproj.io/sync-wave": "-1" } } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { A: "1" } },
    workload("Deployment", "web", { replicas: 1, template }),
  ];
}

const apply = (namespace: string, objects: object[]) => ({
  type: "stack-apply",
  namespace,
  stack: "app",
  manifests: printManifests(objects),
});

test("a release with a hook, a wave and a deletion that waits is told in phases, and shows where it is", async ({
  api,
  kube,
  signedIn,
}) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  const first = await api.approve(await api.submit(apply(namespace, [migration("1"), ...app(1)])));
  await expect.poll(async () => (await api.change(first.id)).health, { timeout: 90_000 }).toBe("healthy");
  const next = [migration("endless", { "helm.sh/hook-delete-policy": "hook-succeeded" }), ...app(2)];
  const change = await api.submit(apply(namespace, next));

  const { page, main, review } = await signedIn("approver");
  await review.open(change);
  await expect(main.getByRole("group", { name: "Risk and steps" })).toContainText(
    "First run Job migrate and wait for it. Then update Deployment db. Once it is healthy, create ConfigMap settings-2 and update Deployment web. Once Deployment web is healthy, delete ConfigMap settings-1.",
  );
  const hook = review.step(`Job ${namespace}/migrate (pre-upgrade hook)`);
  await expect(hook).toContainText(/pre-upgrade hookRun.*made anew.*deleted once it has succeeded/);
  await expect(main).not.toContainText(/replace/i);
  await expect(review.step(`ConfigMap ${namespace}/settings-1`)).toContainText("It waits for the rollout");
  const phases = review.region("Phases").getByRole("listitem");
  await phases.nth(2).getByRole("button").press("Enter");
  await expect(phases.nth(2)).toContainText(/Create ConfigMap.*Update Deployment.*Wait until .*web has rolled out/);
  await expectAccessible(page);
  await expectFitsPhone(page);

  await review.button("Approve").click();
  await expect(phases).toContainText([
    /Waiting until it has finished · began.*Under way/,
    /To come/,
    /To come/,
    /To come/,
  ]);
  await expect(main).toContainText(/The run is waiting in phase 1 of 4.*migrate.*Since/);
  await expect(review.region("What it waits for")).toContainText("Read the log");
  await expect(review.timeline).toContainText(/0 of 5 steps done.*hook\)Running/);
  await review.button("Cancel the run").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/nothing is undone.*migrate will run on.*4 steps will not be run/);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expectAccessible(page);
  await expectFitsPhone(page);

  const other = await signedIn("developer");
  await other.page.goto(`/?view=all&namespace=${namespace}`);
  await expect(other.main).toContainText(/Waiting for Job \S+migrate to finish/);

  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const { metadata } = (await kube.get(pods)).items.find(({ spec }) => spec.containers[0].image.endsWith("endless"));
  await kube.request("PATCH", `${pods}/${metadata.name}`, {
    body: { spec: { containers: [{ name: "task", image: "registry.example.com/task:1" }] } },
    contentType: "application/strategic-merge-patch+json",
  });
  await expect(phases).toContainText([/Done/, /Done/, /Done/, /Done/], { timeout: 60_000 });
  await expect(review.status).toContainText("Succeeded");
  await expect(review.region("What it waits for")).toHaveCount(0);
  await expect(review.timeline).toContainText(/5 of 5 steps done.*hook\)Finished/);
});

test("a hook that fails shows where the run stopped and why, and its log only with the grant", async ({
  demo,
  api,
  http,
  kube,
  signedIn,
}) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  const input = printManifests([migration("failing", { "helm.sh/hook-delete-policy": "hook-failed" }), ...app(1)]);
  const env = { COUNTERSIGN_URL: demo.url, COUNTERSIGN_TOKEN: demo.accounts.developer.token };
  const ended = runCli(
    ["propose", "--stack=app", `--cluster=${demo.cluster}`, `-n${namespace}`, "-f-", "--reason=New", "--wait"],
    { env, input },
  );

  const developer = await signedIn("developer");
  await developer.newRequest.open({ namespace });
  await developer.stacks.link("Apply manifests").click();
  await developer.newRequest.field("Stack name").fill("app");
  await developer.stacks.paste(input);
  await expect(developer.newRequest.preview).toContainText(
    /First run Job migrate and wait for it\..*Phases1\. Run Job/,
  );

  const listed = async () => (await http.approver.get(`/changes?namespace=${namespace}`)).body.items;
  await expect.poll(listed, { timeout: 60_000 }).toHaveLength(1);
  const change = await api.approve(await api.change((await listed())[0].id));
  const { code, stdout, stderr } = await ended;
  expect([code, stderr.match(/^Phase .*/gm)]).toEqual([
    14,
    ["Phase 1 of 3: Run Job migrate, then wait until it has finished."],
  ]);
  expect(stdout).toMatch(/1\. Run Job migrate.*\[failed\][^]*\[not run\][^]*container task: Error, exit code 1/);

  const { page, main, review } = await signedIn("approver");
  await review.open(change);
  await expect(main).toContainText(/The run stopped in phase 1 of 3.*Only hooks were written/);
  await expect(review.timeline).toContainText(/0 of 4 steps done.*hook\)Failed/);
  await expect(review.region("Phases").getByRole("listitem")).toContainText([/Failed/, /Not run/, /Not run/]);
  await expect(review.region("Cause")).toContainText(
    /migrate.*deleted since.*Error, exit code 1.*BackoffLimitExceeded/s,
  );
  await expect(page.getByRole("log")).toContainText(/simulat/i);
  await expectAccessible(page);
  await expectFitsPhone(page);

  await developer.review.open(change);
  await expect(developer.review.region("Cause")).toContainText("Your grants do not allow reading its log");
  await expect(developer.page.getByRole("log")).toHaveCount(0);

  await developer.review.button("Replan").click();
  await expect(developer.main).toContainText(/planned againRun Job \S+migrate \(pre-install hook\): It failed\./);
  await expect(developer.page.getByRole("group", { name: "Run 1" })).toContainText(/0 of 4 steps done.*hook\)Failed/);
});
