import { createPatch } from "diff";
import { appendAudit } from "@/lib/db/audit";
import { readFact, saveFact } from "@/lib/db/facts";
import { transaction, type Store } from "@/lib/db/store";

type ConfigAudit = { latest(): Promise<string | undefined>; record(text: string): Promise<void>; close(): void };

/** When each of the last versions was replaced, by its digest. */
type Replaced = Record<string, number>;

/** False if it passes over a version that was replaced within `graceMs`, unless this replica `held` the newest. */
function audit(store: Store, text: string, held: string | undefined, graceMs: number): Promise<boolean> {
  return transaction(store, async (tx) => {
    const previous = (await readFact(tx, "configuration")) ?? "";
    if (previous === text) return true;
    const now = (await tx.database.now(tx.client)).getTime();
    const stored: Replaced = JSON.parse((await readFact(tx, "replaced configurations")) ?? "{}");
    const replaced = Object.fromEntries(Object.entries(stored).filter(([, at]) => now - at < graceMs));
    if (held !== previous && tx.keys.sign("audit", text) in replaced) return false;

    await saveFact(tx, "configuration", text);
    await saveFact(
      tx,
      "replaced configurations",
      JSON.stringify({ ...replaced, [tx.keys.sign("audit", previous)]: now }),
    );
    const details = { diff: createPatch("configuration", previous, text) };
    await appendAudit(tx, { action: "config.loaded", actor: null, details });
    return true;
  });
}

/**
 * Audits each version once, however many replicas load it. A mounted file reaches them a minute or so apart, so one
 * that loads a version which was just replaced is taken to be late. If it still has it after `lagMs`, it is audited.
 */
export function auditConfigs(store: Store, lagMs = 120_000): ConfigAudit {
  const graceMs = store.database.provider === "sqlite" ? 0 : lagMs;
  let held: string | undefined;
  let timer: NodeJS.Timeout | undefined;

  function auditLater(text: string): void {
    timer = setTimeout(() => {
      audit(store, text, undefined, 0).catch(() => held === text && auditLater(text));
    }, graceMs).unref();
  }

  return {
    latest: () => readFact(store, "configuration"),
    async record(text) {
      const audited = await audit(store, text, held, graceMs);
      held = text;
      clearTimeout(timer);
      if (!audited) auditLater(text);
    },
    close() {
      held = undefined;
      clearTimeout(timer);
    },
  };
}
