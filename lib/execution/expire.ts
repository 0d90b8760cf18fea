import { saveTransition } from "@/lib/db/change-transitions";
import { loadChange } from "@/lib/db/changes";
import { overdue } from "@/lib/db/queue";
import { transaction, type Store } from "@/lib/db/store";
import { statusAt } from "@/lib/workflow/rules";

export async function expireOverdue(store: Store): Promise<void> {
  for (const id of await overdue(store, new Date())) {
    await transaction(store, async (tx) => {
      const change = await loadChange(tx, id);
      if (statusAt(change, new Date()) === change.status) return;
      const summary =
        change.status === "pending" ? "It was not approved in time." : "It was approved, and did not run in time.";
      const event = { action: "change.expired", actor: null, details: { summary } } as const;
      await saveTransition(tx, change, { status: "expired", statusDetail: summary }, event);
    });
  }
}
