import { durationMs } from "@/lib/config/schema";
import { addApproval, saveTransition } from "@/lib/db/changes";
import { digestSchema, proseSchema } from "@/lib/intents/submission";
import type { Caller } from "@/lib/services/app";
import type { ChangeView } from "@/lib/wire/changes";
import { parseInput } from "@/lib/wire/problem";
import { approve } from "@/lib/workflow/approval";
import { actOn, changeInput } from "./access";

const approveInput = changeInput.extend({ digest: digestSchema, comment: proseSchema("The comment").optional() });

export async function approveChange(caller: Caller, input: unknown): Promise<ChangeView> {
  const { actor } = caller;
  const { id, digest, comment } = parseInput(approveInput, input);
  const validForMs = durationMs(caller.config().policy.approvalExpiry);
  return actOn(caller, id, "approve", async (tx, change) => {
    const next = approve(change, { digest, now: new Date(), validForMs });
    await addApproval(tx, change, actor.id);
    return saveTransition(tx, change, next, {
      action: "change.approved",
      actor,
      details: { digest, comment: comment || undefined },
    });
  });
}
