import { createHash } from "node:crypto";
import { loadMutator } from "@/lib/actions/mutator";
import { readRevision, type AppliedObject } from "@/lib/db/revisions";
import { readInventory, type StackRecord } from "@/lib/db/stacks";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import { canonicalJson } from "@/lib/kube/json-text";
import { isKind, targetKey } from "@/lib/kube/target";
import { ruleFaultsIn } from "@/lib/mutation/read-rules";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import type { Draft } from "@/lib/plan/plan";
import { entriesOf, type Entry } from "./entries";
import { liveObjects } from "./live-objects";
import { originOf, type Origin, type StackApply } from "./origin";
import { findOwnStack, type StackPlanning } from "./planning";
import { previewEntries } from "./preview-entries";
import { planPrune } from "./prune";
import { recallFor } from "./recent-dry-runs";
import { titleOf } from "./title";

function lastAppliedIn(
  { store }: StackPlanning,
  stack: StackRecord | undefined,
): (key: string) => Promise<AppliedObject | undefined> {
  let loading: Promise<Map<string, AppliedObject>> | undefined;
  async function load(): Promise<Map<string, AppliedObject>> {
    const revision = stack && !stack.deleted ? await readRevision(store, stack, stack.revision) : undefined;
    return new Map(revision?.applied.map((applied) => [targetKey(applied.target), applied]));
  }
  return async (key) => (await (loading ??= load())).get(key);
}

function comparedSecrets(entries: Entry[]): Draft["comparedSecrets"] {
  const compared = entries.filter(({ supplied = {} }) => Object.keys(supplied).length > 0);
  if (compared.length === 0) return undefined;
  const values = canonicalJson(compared.map(({ target, supplied }) => [target, supplied]));
  return {
    targets: compared.map(({ target }) => target),
    fingerprint: createHash("sha256").update(values).digest("hex"),
  };
}

function copiedSecrets(source: StackRecord | undefined, { secrets }: Origin): Pick<Draft, "copiesFrom" | "findings"> {
  if (!source || secrets.length === 0) return { findings: [] };
  const message = `This copies the values of Secrets from the stack ${stackName(source.id)} in ${source.id.cluster}, so it takes an approver of both stacks.`;
  return { copiesFrom: source.places, findings: [{ code: "secrets-copied", severity: "warning", message }] };
}

function outdatedRestore({ restore, revision }: StackApply, stack: StackRecord | undefined): Finding[] {
  if (!restore || revision?.number === stack?.revision) return [];
  const message = `Only the newest revision, ${stack?.revision}, can be restored. To go back to another, roll back.`;
  return [{ code: "not-newest-revision", severity: "blocker", message }];
}

export async function planStackApply(planning: StackPlanning, intent: StackApply): Promise<Draft> {
  const id = stackIdOf(intent);
  const stack = await findOwnStack(planning, id);
  const source = intent.revision?.of && (await findOwnStack(planning, intent.revision.of));
  const origin = await originOf(planning.store, intent);
  const read = await entriesOf(planning, intent, origin);
  const faults = [
    ...read.findings,
    ...read.entries.flatMap(({ manifest }) => ruleFaultsIn(manifest)),
    ...outdatedRestore(intent, stack),
  ];
  if (blockersOf(faults).length > 0) return { title: titleOf(intent, []), steps: [], findings: faults };

  const namespaces = read.entries.filter(({ target }) => isKind(target, "", "Namespace"));
  const mutator = await loadMutator(
    planning,
    read.entries.map(({ target }) => target),
    new Map(namespaces.map(({ target, object }) => [target.name, object])),
  );
  const { cluster, config, recentDryRuns, requester } = planning;
  const inventory = await readInventory(planning.store, stack);
  const owned = read.entries.map(({ target }) => target).filter((target) => inventory.has(targetKey(target)));
  const setting = [cluster.name, cluster.identity, mutator.version, config.mutations];
  const applied = await previewEntries(
    {
      ...planning,
      intent,
      mutator,
      readLive: liveObjects(cluster, id, owned),
      recall: recentDryRuns && recallFor(recentDryRuns, requester.id, setting),
      lastApplied: lastAppliedIn(planning, planning.clusterReplaced ? undefined : stack),
    },
    read.entries,
  );
  if (intent.prune === false) inventory.clear();
  // A blocked object has no step, and must not look as if it had left the manifests.
  for (const { target } of read.entries) inventory.delete(targetKey(target));
  const { released, ...pruned } = await planPrune(planning, id, inventory, applied.steps);
  const { copiesFrom, findings: copied } = copiedSecrets(source, origin);
  const steps = [...applied.steps, ...pruned.steps];
  return {
    title: titleOf(intent, steps),
    steps,
    findings: [...faults, ...mutator.findings, ...applied.findings, ...pruned.findings, ...copied],
    stack: { id, released, commit: intent.pinned?.commit },
    copiesFrom,
    comparedSecrets: comparedSecrets(read.entries),
  };
}
