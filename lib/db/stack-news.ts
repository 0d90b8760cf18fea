/**
 * Audits and notifies new drift, and a stack's turn to degraded. The stack remembers what has been told, and that is
 * read and written in the transaction that stores a check, so no repeated check and no second replica tells it again.
 */
import { printFieldPath } from "@/lib/kube/field-path";
import { describeTarget, targetKey } from "@/lib/kube/target";
import type { StackEventType, StackNews } from "@/lib/wire/notifications";
import type { Drift, DriftedObject, StackHealth } from "@/lib/wire/stacks";
import { appendAudit } from "./audit";
import { readDocument } from "./documents";
import { enqueue } from "./outbox";
import type { StackRecord } from "./stacks";
import type { Reader, Transaction } from "./store";

type Told = {
  /** A mark for each drifted field and missing object that has not been seen put right. */
  drift?: string[];
  /** The stack's last change when `drift` was written. */
  changeId?: string;
  /** The keys of the objects that have been degraded, and have not been seen well since. */
  degraded?: string[];
};

const mostNamed = { objects: 5, fields: 3 };

async function readTold({ client }: Reader, { number }: StackRecord): Promise<Told> {
  const row = await client.stack.findUnique({ where: { number }, select: { told: true } });
  return JSON.parse(row?.told ?? "{}");
}

async function saveTold({ client }: Transaction, { number }: StackRecord, told: Told): Promise<void> {
  await client.stack.updateMany({ where: { number }, data: { told: JSON.stringify(told) } });
}

async function tell(tx: Transaction, stack: StackRecord, type: StackEventType, detail: string): Promise<void> {
  const { id, revision, places } = stack;
  const news: StackNews = { stack: { ...id, revision }, actor: null, detail };
  await appendAudit(tx, { action: type, actor: null, details: { summary: detail, stack: id, revision, places } });
  await enqueue(tx, { type, places, news });
}

function listed(texts: string[], most: number, separator: string): string {
  return [...texts.slice(0, most), ...(texts.length > most ? [`and ${texts.length - most} more`] : [])].join(separator);
}

/** It names fields and never their values: one outside a Secret can be a password too. */
function describeDrift({ target, missing, fields }: DriftedObject): string {
  const paths = fields.map(({ path }) => path);
  return `${describeTarget(target)} ${missing ? "is missing" : `differs in ${listed(paths, mostNamed.fields, ", ")}`}`;
}

const markOf = (key: string, path = ""): string => `${key} ${path}`;

/**
 * A restore and the same drift again can both fall between two checks. This reads a whole plan, and so precedes the
 * transaction.
 */
export async function marksPutRight(reader: Reader, stack: StackRecord): Promise<Set<string>> {
  const { lastChange } = stack;
  const told = await readTold(reader, stack);
  if (!told.drift?.length || told.changeId === lastChange.id || lastChange.status !== "succeeded") return new Set();
  const { steps } = await readDocument(reader, lastChange, "plan");
  return new Set(
    steps.flatMap(({ target, effect, fields }) => [
      ...(effect === "create" ? [markOf(targetKey(target))] : []),
      ...fields.map(({ at }) => markOf(targetKey(target), printFieldPath(at))),
    ]),
  );
}

export async function tellOfDrift(
  tx: Transaction,
  stack: StackRecord,
  { objects, error }: Drift,
  putRight: Set<string>,
): Promise<void> {
  const told = await readTold(tx, stack);
  const changeId = stack.lastChange.id;
  const known = new Set(told.drift?.filter((mark) => told.changeId === changeId || !putRight.has(mark)));
  const fresh = objects.flatMap((object) => {
    const key = targetKey(object.target);
    const fields = object.fields.filter(({ path }) => !known.has(markOf(key, path)));
    return fields.length > 0 || (object.missing && !known.has(markOf(key))) ? [{ ...object, fields }] : [];
  });
  const seen = objects.flatMap(({ target, missing, fields }) =>
    missing ? [markOf(targetKey(target))] : fields.map(({ path }) => markOf(targetKey(target), path)),
  );
  // A check that could not see everything has not seen anything put right.
  await saveTold(tx, stack, { ...told, changeId, drift: [...new Set([...seen, ...(error ? known : [])])] });
  if (fresh.length > 0)
    await tell(tx, stack, "stack.drifted", `${listed(fresh.map(describeDrift), mostNamed.objects, "; ")}.`);
}

/**
 * `unsettled` has the keys of the objects that are progressing, or could not be read. Neither is a recovery: a crash loop
 * goes in and out of `degraded`.
 */
export async function tellOfHealth(
  tx: Transaction,
  stack: StackRecord,
  { healthDetail = "" }: StackHealth,
  { degraded, unsettled }: { degraded: string[]; unsettled: Set<string> },
): Promise<void> {
  const told = await readTold(tx, stack);
  const earlier = told.degraded ?? [];
  const now = new Set([...degraded, ...earlier.filter((key) => unsettled.has(key))]);
  await saveTold(tx, stack, { ...told, degraded: [...now] });
  if (degraded.length > 0 && earlier.length === 0) await tell(tx, stack, "stack.degraded", healthDetail);
}
