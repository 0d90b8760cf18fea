import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { printManifests } from "@/lib/manifests/print";
import type { ChangeSummary, ChangeView, Page } from "@/lib/wire/changes";
import type { PlanView } from "@/lib/wire/plans";
import { compare, type Row, type Work } from "./measure";
import { benchObjects } from "./objects";
import { startRig, type Rig } from "./rig";

const count = 500;
// Time for the controllers to finish with one side's writes before the other side is timed.
const settleMs = 8000;

function ourSide({ api }: Rig): Record<"plan" | "apply", (version: number) => Promise<Work>> {
  const intentOf = (version: number): object => ({
    ...{ type: "stack-apply", cluster: "sandbox", namespace: "ours", stack: "bench" },
    manifests: printManifests(benchObjects(count, version)),
  });
  return {
    async plan(version) {
      const intent = intentOf(version);
      return async () => {
        const { steps } = await api<PlanView>("developer", "/plans", { intent });
        assert.equal(steps.filter(({ effect }) => effect === "update").length, count);
      };
    },
    async apply(version) {
      const { id, plan } = await api<ChangeView>("developer", "/changes", {
        intent: intentOf(version),
        reason: "Benchmark",
      });
      return async () => {
        let { status }: Partial<ChangeSummary> = await api<ChangeView>("approver", `/changes/${id}/approve`, {
          digest: plan.digest,
        });
        while (status === "approved" || status === "running") {
          await sleep(100);
          status = (await api<Page<ChangeSummary>>("developer", "/changes?limit=1")).items[0]?.status;
        }
        assert.equal(status, "succeeded");
      };
    },
  };
}

function theirSide({ kubectl, dataDir }: Rig): Record<"plan" | "apply", (version: number) => Promise<Work>> {
  const file = join(dataDir, "manifests.yaml");
  const args = ["--server-side", "--namespace", "theirs", "--filename", file];
  const diff = async (): Promise<void> =>
    assert.equal((await kubectl(["diff", ...args], 1)).match(/^diff /gm)?.length, count);
  const write = (version: number): Promise<void> => writeFile(file, printManifests(benchObjects(count, version)));
  return {
    plan: (version) => write(version).then(() => diff),
    apply: (version) =>
      write(version).then(() => () => diff().then(async () => void (await kubectl(["apply", ...args])))),
  };
}

async function measureAll(rig: Rig): Promise<Row[]> {
  const [ours, theirs] = [ourSide(rig), theirSide(rig)];
  for (const namespace of ["ours", "theirs"]) await rig.kubectl(["create", "namespace", namespace]);
  for (const side of [ours, theirs]) await (await side.apply(1))();
  await sleep(settleMs * 2);
  let version = 1;
  const settled = async (prepare: (version: number) => Promise<Work>): Promise<Work> => {
    const work = await prepare((version += 1));
    await sleep(settleMs);
    return work;
  };
  return [
    await compare(`Plan ${count} changed objects`, "`kubectl diff --server-side`", {
      ours: () => ours.plan((version += 1)),
      theirs: () => theirs.plan((version += 1)),
    }),
    await compare("Approval to `succeeded`", "`kubectl diff`, then `apply`", {
      ours: () => settled(ours.apply),
      theirs: () => settled(theirs.apply),
    }),
  ];
}

export async function measure(): Promise<Row[]> {
  const rig = await startRig();
  return measureAll(rig).finally(rig.stop);
}
