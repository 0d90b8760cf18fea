import { intentSchema, type Intent, type PinnedIntent } from "@/lib/intents/intent";
import { pinSchema } from "@/lib/intents/stack";
import { parseTarget } from "@/lib/kube/target";
import type { Plan } from "@/lib/plan/plan";
import type { WatchMemory } from "@/lib/workflow/watch";
import { openJson, sealJson } from "./sealed";
import type { Reader, Transaction } from "./store";

export type Staleness = { differences: string[]; plan?: Plan };
type Documents = { intent: PinnedIntent; "intent-view": Intent; plan: Plan; staleness: Staleness };
type Revision = { id: string; revision: number };

function contextOf({ id, revision }: Revision, kind: string): string {
  return `${kind} of change ${id}, revision ${revision}`;
}

export async function saveDocument<Kind extends keyof Documents>(
  { client, keys }: Transaction,
  change: Revision,
  kind: Kind,
  document: Documents[Kind],
): Promise<void> {
  const sealed = sealJson(keys, contextOf(change, kind), document);
  const data = { changeId: change.id, revision: change.revision, kind, sealed };
  await client.changeDocument.create({ data, select: { kind: true } });
}

export async function readDocument<Kind extends keyof Documents>(
  { client, keys }: Reader,
  change: Revision,
  kind: Kind,
): Promise<Documents[Kind]> {
  // A replan keeps the intent, so there is only the first.
  const revision = kind === "intent" || kind === "intent-view" ? 1 : change.revision;
  const where = { changeId_kind_revision: { changeId: change.id, kind, revision } };
  const sealed = (await client.changeDocument.findUnique({ where }))?.sealed ?? "";
  return openJson(keys, contextOf({ id: change.id, revision }, kind), sealed);
}

/** For anything that will reach a cluster: what is stored is parsed again, whoever stored it. */
export async function readCheckedIntent(reader: Reader, change: Revision): Promise<PinnedIntent> {
  const { pinned, reverts, ...intent } = await readDocument(reader, change, "intent");
  return {
    ...intentSchema.parse(intent),
    ...(pinned ? { pinned: pinSchema.parse(pinned) } : {}),
    ...(reverts ? { reverts } : {}),
  };
}

export async function readCheckedPlan(reader: Reader, change: Revision): Promise<Plan> {
  const plan = await readDocument(reader, change, "plan");
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, target: parseTarget(step.target) })) };
}

export function storablePlan(plan: Plan): Plan {
  return { ...plan, steps: plan.steps.map(({ write, ...step }) => step) };
}

const watchKey = ({ id, revision }: Revision): { changeId: string; kind: string; revision: number } => ({
  changeId: id,
  kind: "watch",
  revision,
});

/** What one look at a change's health leaves for the next, whichever replica makes that. Nothing, once the watch is over. */
export async function saveWatch(
  { client, keys }: Transaction,
  change: Revision,
  memory: WatchMemory | undefined,
): Promise<void> {
  await client.changeDocument.deleteMany({ where: watchKey(change) });
  if (!memory) return;
  const data = { ...watchKey(change), sealed: sealJson(keys, contextOf(change, "watch"), memory) };
  await client.changeDocument.create({ data, select: { kind: true } });
}

export async function readWatch({ client, keys }: Reader, change: Revision): Promise<WatchMemory | undefined> {
  const row = await client.changeDocument.findUnique({ where: { changeId_kind_revision: watchKey(change) } });
  return row ? openJson(keys, contextOf(change, "watch"), row.sealed) : undefined;
}
