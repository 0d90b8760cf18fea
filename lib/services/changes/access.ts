import { z } from "zod";
import { findChange, type ChangeRecord } from "@/lib/db/changes";
import { transaction, type Reader, type Transaction } from "@/lib/db/store";
import { requireSignedIn } from "@/lib/services/accounts/current-actor";
import type { Caller } from "@/lib/services/app";
import type { ChangeView } from "@/lib/wire/changes";
import { Problem } from "@/lib/wire/problem";
import type { ChangeAction } from "@/lib/workflow/change";
import { hasRoleIn, type Actor } from "@/lib/workflow/grants";
import { requireAllowed } from "@/lib/workflow/rules";
import { underPolicy } from "@/lib/workflow/terms";
import { viewOf } from "./view";

export const changeInput = z.strictObject({ id: z.string() });

/** A change that the actor may not see is answered like one that does not exist. */
export async function loadVisibleChange(reader: Reader, actor: Actor, id: string): Promise<ChangeRecord> {
  const change = /^\w{1,64}$/.test(id) ? await findChange(reader, id) : undefined;
  if (change && hasRoleIn(actor, "viewer", change.places)) return change;
  throw new Problem("not-found", "There is no such change, or your grants do not cover it.");
}

/** Loads, authorises and stores in one transaction, so that nothing can come between the check and the write. */
export async function actOn(
  caller: Caller,
  id: string,
  action: ChangeAction,
  store: (tx: Transaction, change: ChangeRecord) => Promise<ChangeRecord>,
): Promise<ChangeView> {
  const stored = await transaction(caller.store, async (tx) => {
    await requireSignedIn(tx, caller);
    const change = underPolicy(await loadVisibleChange(tx, caller.actor, id), caller.config().policy);
    requireAllowed(action, change, caller.actor);
    return store(tx, change);
  });
  return viewOf(caller, stored);
}
