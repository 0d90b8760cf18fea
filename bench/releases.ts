/** Plans one stack for ten far clusters, beside the same for one. All ten names lead to one API server. */
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { demoConfigFile } from "@/cli/demo/config";
import type { JsonObject } from "@/lib/kube/json";
import { printManifests } from "@/lib/manifests/print";
import type { ChangeView } from "@/lib/wire/changes";
import type { ClusterView } from "@/lib/wire/clusters";
import type { PlanView } from "@/lib/wire/plans";
import { readKubeconfig, writeKubeconfig } from "@/sandbox/kubeconfig";
import { LOOPBACK } from "@/sandbox/ports";
import { waitFor } from "@/sandbox/wait";
import { startDelayProxy } from "./delay-proxy";
import { medians, percentile, seconds, type Row, type Work } from "./measure";
import { benchObjects, versionAnnotation } from "./objects";
import { untilQuiet } from "./quiet";
import { startRig, type Rig } from "./rig";
import { cpuSeconds } from "./server-memory";

const clusterCount = 10;
const roundTripMs = 30;
const sizes = [12, 100];
// The least that a proxy carries for one object.
const bytesEach = 500;
const programs = process.platform === "linux" ? { Countersign: "next-server", "the API server": "kube-apiserver" } : {};

type Far = { name: string; proxy: Awaited<ReturnType<typeof startDelayProxy>> };

async function listClusters({ kubeconfig, dataDir, api }: Rig, clusters: Far[]): Promise<void> {
  const file = await demoConfigFile(dataDir, { name: "sandbox", context: "sandbox" });
  const config = parse(await readFile(file, "utf8"));
  for (const { name, proxy } of clusters) {
    const path = join(dataDir, `${name}.kubeconfig`);
    await writeKubeconfig(path, { ...readKubeconfig(kubeconfig), server: `https://${LOOPBACK}:${proxy.port}` });
    config.clusters.push({ name, context: "sandbox", kubeconfig: path });
  }
  await writeFile(file, stringify(config));
  await waitFor("the server to list the clusters", async () => {
    const { items } = await api<{ items: ClusterView[] }>("developer", "/clusters");
    return items.length === config.clusters.length;
  });
}

async function rowsFor(rig: Rig, clusters: Far[], count: number): Promise<Row[]> {
  const namespaceOf = ({ name }: Far): string => `${name}-${count}`;
  function releaseOf(stages: Far[][], objects: JsonObject[]): object {
    const stack = { type: "stack-apply", stack: "bench", manifests: printManifests(objects) };
    const intentOf = (far: Far): object => ({ ...stack, cluster: far.name, namespace: namespaceOf(far) });
    return { type: "sequence", stages: stages.map((stage) => ({ intents: stage.map(intentOf) })) };
  }

  for (const far of clusters) await rig.kubectl(["create", "namespace", namespaceOf(far)]);
  let version = 1;
  const submission = { intent: releaseOf([clusters], benchObjects(count, version)), reason: "Benchmark" };
  const { id, plan } = await rig.api<ChangeView>("developer", "/changes", submission);
  await rig.api("approver", `/changes/${id}/approve`, { digest: plan.digest });
  // Until its watch is over, the server reads the stacks now and again.
  async function isOver(): Promise<boolean> {
    const { status, statusDetail, healthFinal } = await rig.api<ChangeView>("developer", `/changes/${id}/progress`);
    assert.ok(["approved", "running", "succeeded"].includes(status), statusDetail);
    return healthFinal === true;
  }
  await waitFor("the stacks to be applied", isOver, 600_000);

  const spent = new Map<string, number[]>();
  const cpuNow = (): Promise<number[]> => Promise.all(Object.values(programs).map((name) => cpuSeconds(name)));
  async function round(side: string, stages: Far[][]): Promise<Work> {
    // No version is used twice, so no round finds the dry runs of another.
    const [asked, objects] = [stages.flat(), benchObjects(count, (version += 1))];
    const intent = releaseOf(stages, objects);
    await untilQuiet();
    const [bytes, before] = [asked.map(({ proxy }) => proxy.bytes()), await cpuNow()];
    return async () => {
      let steps: PlanView["steps"] = [];
      const time = await seconds(async () => {
        ({ steps } = await rig.api<PlanView>("developer", "/plans", { intent }));
      });
      for (const [i, now] of (await cpuNow()).entries())
        spent.set(`${side} ${i}`, [...(spent.get(`${side} ${i}`) ?? []), now - (before[i] ?? 0)]);
      assert.deepEqual(
        steps.map(({ cluster, effect, verified, after }) => [cluster, effect, verified, versionAnnotation(after)]),
        asked.flatMap(({ name }) => objects.map((object) => [name, "update", true, versionAnnotation(object)])),
      );
      for (const [i, { name, proxy }] of asked.entries())
        assert.ok(proxy.bytes() - (bytes[i] ?? 0) > count * bytesEach, `${name} was not asked through its proxy.`);
      return time;
    };
  }
  const title = `Plan ${count} objects for ${clusterCount} clusters`;
  const times = await medians(title, {
    one: () => round("one", [clusters.slice(0, 1)]),
    together: () => round("together", [clusters]),
    staged: () =>
      round(
        "staged",
        clusters.map((far) => [far]),
      ),
  });

  function cpuNote(side: string): string {
    // The first round only warms up.
    const median = (key: string): string => percentile(spent.get(key)?.slice(1) ?? [], 50).toFixed(2);
    const each = Object.keys(programs).map(
      (name, i) => `${name} ${median(`${side} ${i}`)} s (${median(`one ${i}`)} s for one cluster)`,
    );
    return each.length > 0 ? `CPU time, on ${availableParallelism()} cores: ${each.join(", ")}.` : "";
  }
  const beside = { peer: "For one", theirs: times.one, target: 2 };
  return [
    { ...beside, title: `${title}, in one stage`, ours: times.together, note: cpuNote("together") },
    { ...beside, title: `${title}, in ${clusterCount} stages`, ours: times.staged, note: cpuNote("staged") },
  ];
}

export async function measure(): Promise<Row[]> {
  const rig = await startRig();
  const clusters: Far[] = [];
  try {
    const port = Number(new URL(readKubeconfig(rig.kubeconfig).server).port);
    for (let i = 1; i <= clusterCount; i += 1)
      clusters.push({ name: `far-${i}`, proxy: await startDelayProxy(port, roundTripMs) });
    await listClusters(rig, clusters);
    const rows: Row[] = [];
    for (const count of sizes) rows.push(...(await rowsFor(rig, clusters, count)));
    return rows;
  } finally {
    await rig.stop();
    for (const { proxy } of clusters) proxy.stop();
  }
}
