import assert from "node:assert/strict";
import type { PlanView } from "@/lib/wire/plans";
import { MERGE_PATCH, type ApiClient } from "@/sandbox/api-client";
import { byManyClients, clientOf, createNamespace } from "./clients";
import { compare, type Row } from "./measure";
import { benchObjects } from "./objects";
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

async function planScale({ api }: Rig, replicas: number, fits: boolean): Promise<void> {
  const intent = {
    type: "scale",
    cluster: "sandbox",
    namespace: "ours",
    kind: "Deployment",
    name: "service-0",
    replicas,
  };
  const { steps, findings } = await api<PlanView>("developer", "/plans", { intent });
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

/** What the page asks for its first tab, and then for the tab of Pods, in all namespaces. */
async function openClusterPage({ api }: Rig): Promise<void> {
  const get = (path: string): Promise<{ items: unknown[] }> => api("developer", `/clusters${path}`);
  await Promise.all(["", "/sandbox/status", "/sandbox/kinds", "/sandbox/namespaces"].map(get));
  const workloads = ["apps/v1/deployments", "apps/v1/statefulsets", "apps/v1/daemonsets", "batch/v1/cronjobs"];
  const [deployments] = await Promise.all(workloads.map((path) => get(`/sandbox/k8s/apis/${path}?limit=100`)));
  assert.ok(deployments?.items.length);
  assert.equal((await get("/sandbox/k8s/api/v1/pods?limit=100")).items.length, 100);
}

const works: [title: string, work: (rig: Rig) => Promise<void>, target?: number][] = [
  ["Plan a scale", (rig) => planScale(rig, 3, true), 2],
  ["Plan a scale that no cluster has room for", (rig) => planScale(rig, 20_000, false)],
  ["The cluster page's requests", openClusterPage, 2],
];

async function measureAll(small: Rig, large: Rig): Promise<Row[]> {
  await fill(small, 1000);
  await fill(large, 10_000);
  const rows: Row[] = [];
  for (const [title, work, target] of works) {
    const sides = { ours: () => () => work(large), theirs: () => () => work(small) };
    rows.push(await compare(`${title}, with 10,000 Pods`, "1,000 Pods", sides, target));
  }
  return rows;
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
