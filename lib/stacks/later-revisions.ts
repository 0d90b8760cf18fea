import { readRevision } from "@/lib/db/revisions";
import type { StackRecord } from "@/lib/db/stacks";
import type { Reader } from "@/lib/db/store";
import { filesIn, stackName } from "@/lib/intents/stack";
import type { ManifestFile } from "@/lib/manifests/manifest";
import type { Finding } from "@/lib/plan/finding";
import { mergeAside } from "@/lib/runtime/manifest-thread";
import type { StackApply } from "./origin";

/** `merged` are the manifests to apply in place of the intent's own. */
type Meeting = { merged?: ManifestFile[]; findings: Finding[] };

function refused(code: Finding["code"], message: string): Meeting {
  return { findings: [{ code, severity: "blocker", message }] };
}

/**
 * Manifests are applied whole, so a text that was taken from an older revision would undo every later one. With
 * `basedOn`, only the lines that differ from that revision are changed in the newest. A Git source or an earlier
 * revision is wanted as it is, and so only says what it takes the place of.
 */
export async function meetLaterRevisions(
  store: Reader,
  intent: StackApply,
  stack: StackRecord | undefined,
): Promise<Meeting> {
  const { basedOn } = intent;
  if (basedOn === undefined) return { findings: [] };
  const name = stackName(intent);
  if (basedOn > (stack?.revision ?? 0)) return refused("not-found", `The stack ${name} has no revision ${basedOn}.`);
  if (stack?.deleted)
    return refused("edit-conflict", `The stack ${name} has been deleted since this request was begun.`);
  if (!stack || stack.revision === basedOn) return { findings: [] };

  const since = `The stack ${name} has gone from revision ${basedOn} to ${stack.revision} since this request was begun`;
  const yours = filesIn(intent);
  if (!yours) {
    const message = `${since}. This takes the place of that work.`;
    return { findings: [{ code: "edit-conflict", severity: "warning", message }] };
  }
  const filesOf = async (number: number): Promise<ManifestFile[]> =>
    (await readRevision(store, stack, number))?.files ?? [];
  const { files, conflicted } = await mergeAside(await filesOf(basedOn), yours, await filesOf(stack.revision));
  if (conflicted.length > 0) {
    const where = conflicted.map((path) => path || "the manifests").join(", ");
    return refused(
      "edit-conflict",
      `${since}, and both changed the same lines of ${where}. Settle that in the editor.`,
    );
  }
  const message = `${since}. That work stays: only what this request edited is changed.`;
  return { merged: files, findings: [{ code: "changed-since", severity: "info", message }] };
}
