import { parseJson, stringifyJson } from "@/lib/kube/json-text";
import type { Attempt } from "@/lib/plan/attempt";
import type { StepResult, StepState } from "@/lib/wire/changes";
import { announce, type ChangeRecord } from "./changes";
import type { Reader, Transaction } from "./store";

export type JournalEntry = { stepId: string; state: StepState; message?: string; attempt?: Attempt };
type Revision = Pick<ChangeRecord, "id" | "revision">;

function contextOf({ id, revision }: Revision, stepId: string): string {
  return `request of change ${id}, revision ${revision}, step ${stepId}`;
}

export async function readResults({ client }: Reader, { id, revision }: Revision): Promise<StepResult[]> {
  const where = { changeId: id, revision };
  const rows = await client.stepRun.findMany({ where, omit: { sealedAttempt: true }, orderBy: { at: "asc" } });
  return rows.map(({ stepId, state, message, at }) => ({
    stepId,
    // Only `writeJournal` writes this column.
    state: state as StepState,
    ...(message === null ? {} : { message }),
    at: at.toISOString(),
  }));
}

/** The requests that were stored and have no result, by step. */
export async function readOpenAttempts({ client, keys }: Reader, change: Revision): Promise<Map<string, Attempt>> {
  const where = { changeId: change.id, revision: change.revision, state: "sending" };
  return new Map(
    (await client.stepRun.findMany({ where })).map(({ stepId, sealedAttempt }) => [
      stepId,
      // It opens only if `writeJournal` sealed it.
      parseJson(keys.open(contextOf(change, stepId), sealedAttempt ?? "")) as unknown as Attempt,
    ]),
  );
}

export async function writeJournal(tx: Transaction, change: ChangeRecord, entry: JournalEntry): Promise<void> {
  const { stepId, state, message = null, attempt } = entry;
  const key = { changeId: change.id, revision: change.revision, stepId };
  const sealedAttempt = attempt && tx.keys.seal(contextOf(change, stepId), stringifyJson(attempt));
  const update = { state, message, sealedAttempt, at: new Date() };
  await tx.client.stepRun.upsert({
    where: { changeId_revision_stepId: key },
    create: { ...key, ...update },
    update,
    select: { stepId: true },
  });
  announce(tx, change);
}

/** For a request that is known not to have landed. */
export async function forgetAttempt(
  { client }: Transaction,
  { id, revision }: Revision,
  stepId: string,
): Promise<void> {
  await client.stepRun.deleteMany({ where: { changeId: id, revision, stepId, state: "sending" } });
}
