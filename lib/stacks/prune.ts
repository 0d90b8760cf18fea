import pMap from "p-map";
import type { Planning, Preview } from "@/lib/actions/planning";
import { previewOperation } from "@/lib/actions/preview";
import { underServedVersion } from "@/lib/cluster/cluster";
import { readObject } from "@/lib/cluster/read";
import type { InventoryItem } from "@/lib/db/stacks";
import type { StackId } from "@/lib/intents/stack";
import type { JsonObject } from "@/lib/kube/json";
import { uidOf } from "@/lib/kube/metadata";
import { describeTarget, isKind, targetKey, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Step } from "@/lib/plan/plan";
import { keptBy } from "./keep-marks";
import { definedKind, isDefinition } from "./kinds";
import { isOwnedBy } from "@/lib/cluster/owner";
import type { FindingCode } from "@/lib/plan/finding-codes";
import { concurrency } from "./planning";

type Verdict = { target: Target; live?: JsonObject; finding?: Finding };

function info(code: FindingCode, target: Target, message: string): Finding {
  return { code, severity: "info", target, message: `${describeTarget(target)} ${message}` };
}

/** With a finding, the object is not to be deleted and leaves the inventory. */
async function judge(planning: Planning, owner: StackId, item: InventoryItem): Promise<Verdict> {
  planning.authorise(item.target);
  const target = await underServedVersion(planning.cluster, item.target);
  const live = target && (await readObject(planning.cluster, target));
  if (!target || !live) return { target: item.target, finding: info("not-found", item.target, "is already gone.") };
  if (!isOwnedBy(live, owner) || (item.uid !== null && uidOf(live) !== item.uid)) {
    return {
      target,
      live,
      finding: info("kept", target, "is not deleted: it is no longer the object that this stack applied."),
    };
  }
  const mark = keptBy(live);
  if (!mark) return { target, live };
  return {
    target,
    live,
    finding: info("kept", target, `is kept, as its ${mark} asks, and leaves the stack.`),
  };
}

/** Deleting a Namespace or a CRD deletes what is in it. */
function contains({ target, live }: Verdict, other: Target): boolean {
  if (isKind(target, "", "Namespace")) return other.namespace === target.name;
  return isDefinition(target) && isKind(other, definedKind(live).group, definedKind(live).kind);
}

/** One deletion, for the executor. The object may have left the stack since it was reviewed. */
export async function previewPrune(planning: Planning, owner: StackId, item: InventoryItem): Promise<Preview> {
  const { target, live, finding } = await judge(planning, owner, item);
  return finding
    ? { steps: [], findings: [finding] }
    : previewOperation(planning, target, { verb: "delete", owner }, live);
}

/** The deletion of what the inventory holds and the manifests no longer do. `applied` are the manifests' steps. */
export async function planPrune(
  planning: Planning,
  owner: StackId,
  inventory: Map<string, InventoryItem>,
  applied: Step[],
): Promise<Preview & { released: string[] }> {
  // One object can be served under two groups, so it is recognised by its UID too.
  const appliedIds = new Set(applied.flatMap(({ id, basis }) => [id, basis?.uid]));
  const dropped = [...inventory].filter(([key]) => !appliedIds.has(key)).map(([, item]) => item);
  const isRenamed = ({ uid }: InventoryItem): boolean => uid !== null && appliedIds.has(uid);
  const verdicts = await pMap(
    dropped.filter((item) => !isRenamed(item)),
    (item) => judge(planning, owner, item),
    { concurrency },
  );
  const released = verdicts.filter(({ finding }) => finding);
  const left = released.filter(({ live }) => live);
  const staying = [...applied, ...left].map(({ target }) => target);
  // The next plan will not know of what leaves the stack now, so what holds it has to leave too.
  const holders = verdicts.filter(
    (verdict) => !verdict.finding && left.some(({ target }) => contains(verdict, target)),
  );

  const previews = await pMap(
    verdicts,
    (verdict): Preview | Promise<Preview> => {
      const { target, live, finding } = verdict;
      if (finding) return { steps: [], findings: [finding] };
      const inside = staying.find((other) => contains(verdict, other));
      if (!inside) return previewOperation(planning, target, { verb: "delete", owner }, live);
      const kept = info("kept", target, `is not deleted, because ${describeTarget(inside)} would go with it.`);
      return { steps: [], findings: [{ ...kept, related: [inside] }] };
    },
    { concurrency },
  );
  return {
    steps: previews.flatMap(({ steps }) => steps),
    findings: previews.flatMap(({ findings }) => findings),
    released: [...released, ...holders, ...dropped.filter(isRenamed)].map(({ target }) => targetKey(target)),
  };
}
