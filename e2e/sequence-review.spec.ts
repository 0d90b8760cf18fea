import type { Page } from "@playwright/test";
import { printManifests } from "@/lib/manifests/print";
import { kube as kubeOf } from "@/testing/kube";
import { workload } from "@/testing/objects";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

const [desktop, phone] = [
  { width: 1440, height: 900 },
  { width: 390, height: 844 },
];

async function expectFitForBoth(page: Page) {
  for (const size of [phone, desktop]) {
    await page.setViewportSize(size);
    await expectAccessible(page);
  }
  await expectFitsPhone(page);
}

const stageOf = (page: Page, name: string) => page.getByRole("listitem", { name, exact: true });

test("the demo's release is one diff for both clusters, with its way back on the first screen", async ({
  signedIn,
}) => {
  const { page, main, heading, inbox, review } = await signedIn("approver");
  await page.setViewportSize(phone);
  await inbox.openChange("shop/checkout");
  await expect(heading).toContainText(/staging.*sandbox.*production/);
  await expect(main.getByText("Approving also approves the way back.")).toBeInViewport();
  await expect(stageOf(page, "Stage 1 (staging)")).toContainText("Has to stay healthy for 2m");
  await expect(review.diff.getByRole("insertion").filter({ hasText: "checkout:2.5.0" })).toHaveCount(1);
  await expectFitForBoth(page);
  await review.timeline.getByRole("link", { name: "Open in the audit trail" }).click();
  await expect(page.getByRole("list", { name: "Audit entries" })).toContainText(/ on staging, sandbox/);
});

test("a release shows what differs, soaks, is paused and cancelled, and can be reverted", async ({
  api,
  demo,
  kube,
  signedIn,
}) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  const staging = kubeOf(demo.staging.kubeconfig);
  await staging.post("/api/v1/namespaces", { metadata: { name: namespace } });
  const backend = { service: { name: "web", port: { number: 80 } } };
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web" },
    spec: { defaultBackend: backend },
  };
  const apply = (cluster: string, tag: number, replicas: number) => ({
    type: "stack-apply",
    cluster,
    namespace,
    stack: "app",
    manifests: printManifests([
      workload("Deployment", "web", { replicas }, `registry.example.com/app:${tag}`),
      ...(tag > 1 ? [ingress] : []),
    ]),
  });
  const both = [apply(demo.staging.cluster, 1, 1), apply(demo.cluster, 1, 1)];
  const first = await api.approve(await api.submit({ type: "sequence", stages: [{ intents: both }] }));
  await expect.poll(async () => (await api.change(first.id)).status).toBe("succeeded");
  const stages = [
    { name: "try", intents: [apply(demo.staging.cluster, 2, 1)], soak: "30m" },
    { name: "live", intents: [apply(demo.cluster, 2, 2)] },
    { intents: [{ type: "scale", cluster: demo.cluster, namespace, kind: "Deployment", name: "web", replicas: 3 }] },
  ];
  const change = await api.submit({ type: "sequence", stages }, { onFailure: "revert" });

  const { page, main, review } = await signedIn("approver");
  const [trial, live] = [stageOf(page, "Stage 1 (try)"), stageOf(page, "Stage 2 (live)")];
  const web = `Deployment ${namespace}/web`;
  const dialog = page.getByRole("dialog");
  await page.setViewportSize(desktop);
  await review.open(change);
  await expect(trial).toContainText(`Health unknown: Ingress ${namespace}/web. The soak proves nothing about it.`);
  await expect(live).toContainText(`Differs from stage 1 on staging: ${web}`);
  await expect(review.step(`${web}, in stage 1 on staging; stage 2 on sandbox`)).toContainText("app:2");
  await expect(review.step(`${web}, in stage 2 on sandbox`)).toContainText(/Only here.*spec.replicas/);
  await expect(review.step(`${web}, in stage 3 on sandbox`)).toContainText("verified when its own stage starts");
  await expectFitForBoth(page);
  await main.getByRole("button", { name: "What it would write" }).click();
  await expect(review.region("Diff of the way back").getByRole("insertion").first()).toBeVisible();
  await expectFitForBoth(page);

  await page.keyboard.press("a");
  await expect(dialog).toContainText(/Stage 1 \(try\) on staging, with a soak of 30m.*also approves the way back/);
  await dialog.getByRole("button", { name: "Approve" }).click();
  await expect(trial).toContainText(/Soaking.*ends in (29|30) minutes/, { timeout: 90_000 });
  await expect(live).toContainText("To come");
  await expect(review.decision).not.toContainText("UTC");
  await review.button("Pause").click();
  await expect(review.status).toContainText("Paused");
  await expect(live).toContainText("Paused");
  await expectFitForBoth(page);
  await review.button("Resume").click();
  await expect(live).toContainText("To come");

  await review.button("Cancel the rest").click();
  await expect(dialog).toContainText(/Stage 1 \(try\) stays as it was written.*Stage 2 \(live\) will not be started/);
  await dialog.getByRole("button", { name: "Stop" }).click();
  await expect(trial).toContainText("Written, not proven");
  await expect(live).toContainText("Never started");

  const developer = await signedIn("developer");
  await developer.review.open(change);
  await developer.main.getByRole("button", { name: "Revert this change" }).click();
  await expect(developer.page.getByRole("dialog")).toContainText("on staging");
  await developer.page.getByRole("button", { name: "Submit for review" }).click();
  await expect(developer.main.getByRole("link", { name: `This reverts #${change.number}` })).toBeVisible();
  await expect(developer.review.diff.getByRole("insertion")).toHaveText("registry.example.com/app:1");
});

test("a stage that does not become healthy is reverted, and the two changes say so", async ({
  api,
  signedIn,
  workload,
}) => {
  test.slow();
  const broken = { type: "set-image", ...workload.target, container: "web", image: "registry.example.com/web:broken" };
  const stages = [{ intents: [broken] }, { intents: [workload.scaleIntent(2)] }];
  const change = await api.approve(await api.submit({ type: "sequence", stages }, { onFailure: "revert" }));
  const { page, main, review } = await signedIn("approver");
  await review.open(change);
  await expect(stageOf(page, "Stage 1")).toContainText("Waiting for health");
  await expect(stageOf(page, "Stage 1")).toContainText("Not healthy", { timeout: 60_000 });
  await expect(stageOf(page, "Stage 2")).toContainText("Never started");
  await expect(main.getByRole("status").filter({ hasText: "The way back" })).toContainText("It is being reverted by");
  await expectFitForBoth(page);
  await main.getByRole("link", { name: "A revert was proposed in" }).click();
  await expect(main).toContainText(`This reverts #${change.number}, and was approved with it.`);
  await expect(review.status).toContainText("Succeeded");
});
