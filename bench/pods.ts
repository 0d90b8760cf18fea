import type { BrowserContext } from "@playwright/test";
import assert from "node:assert/strict";
import type { ChangeView } from "@/lib/wire/changes";
import type { PlanView } from "@/lib/wire/plans";
import { MERGE_PATCH, type ApiClient } from "@/sandbox/api-client";
import { inBrowser } from "./browser";
import { byManyClients, clientOf, createNamespace } from "./clients";
import { compare, type Row, type Work } from "./measure";
import { benchObjects } from "./objects";
import { untilQuiet } from "./quiet";
import { startRig, type Rig } from "./rig";
import { benchPod } from "./rules";

const podsOnEach = 100;

// No kubelet is simulated for these, so their Pods take room and stay Pending.
async function addNode(client: ApiClient, name: string): Promise<void> {
  const room = { cpu: "8", memory: "32Gi", pods: "110" };
  const status = { capacity: room, allocatable: room, conditions: [{ type: "Ready", status: "True" }] };
  await client.call("POST", "/api/v1/nodes", { body: { metadata: { name }, status } });
  await client.call("PATCH", `/api/v1/nodes/${name}`, { body: { spec: { taints: [] } }, contentType: MERGE_PATCH });
}

async function fill(rig: Rig, count: number): Promise<void> {
  const client = clientOf(rig);
  try {
    for (const name of ["ours", "crowd"]) await createNamespace(client, name);
    await client.call("POST", "/apis/apps/v1/namespaces/ours/deployments", { body: benchObjects(4, 1)[0] });
    await byManyClients(count / podsOnEach, (i) => addNode(client, `bench-${i}`));
    await byManyClients(count, (i) => {
      const body = benchPod(`pod-${i}`, { nodeName: `bench-${Math.floor(i / podsOnEach)}` });
      return client.call("POST", "/api/v1/namespaces/crowd/pods", { body });
    });
  } finally {
    client.close();
  }
}

const scale = { type: "scale", cluster: "sandbox", namespace: "ours", kind: "Deployment", name: "service-0" };

async function submitScale({ api }: Rig): Promise<void> {
  const submission = { intent: { ...scale, replicas: 3 }, reason: "Benchmark" };
  assert.equal((await api<ChangeView>("developer", "/changes", submission)).status, "pending");
}

async function planScale({ api }: Rig, replicas: number, fits: boolean): Promise<void> {
  const { steps, findings } = await api<PlanView>("developer", "/plans", { intent: { ...scale, replicas } });
  assert.deepEqual(
    steps.map(({ effect }) => effect),
    ["update"],
  );
  const codes = findings.map(({ code }) => code);
  assert.deepEqual(
    codes.filter((code) => code === "no-capacity" || code === "check-failed"),
    fits ? [] : ["no-capacity"],
  );
}

/** Runs in the page at each frame. A locator would look only every half second. */
function hasRow(name: string): boolean {
  return document.querySelector("tbody")?.textContent?.includes(name) === true;
}

/** Its first tab, and then the tab of Pods, in all namespaces. */
function openClusterPage(context: BrowserContext): Work {
  return async () => {
    const page = await context.newPage();
    const started = performance.now();
    await page.goto("/cluster", { waitUntil: "commit" });
    await page.waitForFunction(hasRow, "ours/service-0");
    await page.locator("nav a", { hasText: /^Pods$/ }).click();
    await page.waitForFunction(hasRow, "crowd/pod-0");
    const time = (performance.now() - started) / 1000;
    await page.close();
    return time;
  };
}

async function measureAll(small: Rig, large: Rig): Promise<Row[]> {
  await fill(small, 1000);
  await fill(large, 10_000);
  await untilQuiet(60_000);
  const row = (title: string, ours: Work, theirs: Work, target?: number): Promise<Row> =>
    compare(`${title}, with 10,000 Pods`, "1,000 Pods", { ours: () => ours, theirs: () => theirs }, target);
  const plans = (title: string, work: (rig: Rig) => Promise<void>, target?: number): Promise<Row> =>
    row(
      title,
      () => work(large),
      () => work(small),
      target,
    );
  return [
    await plans("Plan a scale", (rig) => planScale(rig, 3, true), 2),
    await plans("Submit it", submitScale),
    await plans("Plan a scale that no cluster has room for", (rig) => planScale(rig, 20_000, false)),
    await inBrowser(large, (ours) =>
      inBrowser(small, (theirs) => row("Open the cluster page", openClusterPage(ours), openClusterPage(theirs), 2)),
    ),
  ];
}

export async function measure(): Promise<Row[]> {
  const small = await startRig();
  try {
    const large = await startRig();
    return await measureAll(small, large).finally(large.stop);
  } finally {
    await small.stop();
  }
}
