import { listRecords, readRelease } from "@/lib/helm/releases";
import type { IntentOf } from "@/lib/intents/intent";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import type { Draft } from "@/lib/plan/plan";
import { hasAdopted, leftBehind } from "@/lib/planning/charts/adoption";
import { blocked, previewEach, type Planning } from "@/lib/planning/preview/planning";
import { previewOperation } from "@/lib/planning/preview/preview";
import { findOwnStack } from "@/lib/planning/stacks/origin";
import { inventoryOf } from "@/lib/planning/stacks/records";
import type { RequestKind } from "./kind";

async function planHelmRetire(planning: Planning, intent: IntentOf<"helm-retire">): Promise<Draft> {
  const { cluster, store } = planning;
  const name = stackName(intent);
  const title = `Retire the Helm release ${name}`;
  const stack = await findOwnStack(planning, stackIdOf(intent));
  const release = await readRelease(cluster, intent.namespace, intent.stack);
  if (!release) return { title, ...blocked("not-found", `There is no Helm release ${name} in ${intent.cluster}.`) };
  if (!(await hasAdopted(store, cluster, stack, release))) {
    const message = `No stack has adopted the Helm release ${name}. Its records hold the only copy of its values, so adopt it first.`;
    return { title, ...blocked("not-adopted", message) };
  }
  const records = await listRecords(cluster, intent.namespace, intent.stack);
  const { steps, findings } = await previewEach(records, ({ target }) =>
    previewOperation(planning, target, { verb: "delete" }),
  );
  const own = [...(await inventoryOf(store, stack)).values()];
  return { title, steps, findings: [...findings, ...(await leftBehind(planning, release, own))] };
}

export const helmRetire: RequestKind<"helm-retire"> = {
  plan: planHelmRetire,
  inverse: () => ({ why: "A release's records cannot be brought back. The stack has its objects." }),
};
