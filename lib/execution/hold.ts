import { loadChange, saveTransition, type ChangeRecord } from "@/lib/db/changes";
import { transaction } from "@/lib/db/store";
import { describeFreeze, freezeOn } from "@/lib/workflow/freezes";
import type { Engine } from "./engine";

/** Why the change may not start writing now. */
export function frozenBecause({ config }: Engine, change: ChangeRecord): string | undefined {
  const frozen = change.terms.glassBrokenBy === undefined && freezeOn(config().policy, change, new Date());
  return frozen ? describeFreeze(frozen) : undefined;
}

/** Keeps a due change waiting while a freeze holds it, and says so once. A run that has begun is not held halfway. */
export async function isHeld(engine: Engine, id: string): Promise<boolean> {
  if (engine.config().policy.freezes.length === 0) return false;
  const change = await loadChange(engine.store, id);
  const why = change.status === "approved" && frozenBecause(engine, change);
  if (!why) return false;
  const summary = `${why} It runs then, unless its approval has expired.`;
  if (summary !== change.statusDetail) {
    const event = { action: "change.held", actor: null, details: { summary } } as const;
    await transaction(engine.store, (tx) => saveTransition(tx, change, { statusDetail: summary }, event));
  }
  return true;
}
