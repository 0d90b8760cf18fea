import type { Intent, IntentType, PinnedIntent } from "@/lib/intents/intent";
import { stackLock } from "@/lib/intents/stack";
import type { Run } from "@/lib/intents/submission";
import { viewIntent } from "@/lib/intents/view";
import { describeTarget, targetKey } from "@/lib/kube/target";
import type { Plan, Risk } from "@/lib/plan/plan";
import { needsAdmin } from "@/lib/plan/risk";
import { newId } from "@/lib/runtime/ids";
import { metrics } from "@/lib/runtime/metrics";
import type { Person, SignIn } from "@/lib/wire/accounts";
import { Problem } from "@/lib/wire/problem";
import type { BreakGlass, ChangeState, Health, Status } from "@/lib/workflow/change";
import { placesOf } from "@/lib/workflow/places";
import type { Standing, Terms } from "@/lib/workflow/terms";
import { appendAudit, type AuditEvent } from "./audit";
import { indexChange } from "./change-index";
import { tellOfPlan, tellOfTransition } from "./change-news";
import { saveDocument, storablePlan } from "./documents";
import type { Change, Prisma } from "./generated/client";
import { placeOfRow } from "./places";
import type { Reader, Transaction } from "./store";

const person = { select: { id: true, name: true, email: true } } as const;
export const changeRelations = {
  requester: person,
  onBehalfOf: person,
  places: true,
  approvals: { include: { approver: person }, orderBy: { at: "asc" } },
} as const;
export type ChangeRow = Prisma.ChangeGetPayload<{ include: typeof changeRelations }>;

export type ChangeRecord = Omit<
  Change,
  "status" | "run" | "type" | "risk" | "health" | "authors" | "terms" | "breakGlass" | "signIn"
> &
  ChangeState & {
    type: IntentType;
    risk: Risk;
    health: Health | null;
    requester: Person;
    /** Of the current plan. */
    approvals: { approver: Person; digest: string; at: Date; signIn?: SignIn }[];
  };

export type ChangeUpdate = Partial<
  Omit<Change, "id" | "number" | "version" | "status" | "health" | "terms" | "breakGlass">
> & {
  terms?: Terms;
  breakGlass?: BreakGlass;
  status?: Status;
  health?: Health | null;
};

export function recordOf(row: ChangeRow): ChangeRecord {
  const approvals = row.approvals.filter(({ revision, digest }) => revision === row.revision && digest === row.digest);
  return {
    ...row,
    // The database has no enums, and only this folder writes these columns.
    ...(row as Pick<ChangeRecord, "status" | "type" | "risk" | "health">),
    run: row.run === "auto" || row.run === "manual" ? row.run : { at: row.run },
    places: row.places.map(placeOfRow),
    authors: JSON.parse(row.authors ?? "[]"),
    signIn: JSON.parse(row.signIn ?? "null"),
    approvals: approvals.map((one) => ({ ...one, signIn: one.signIn ? JSON.parse(one.signIn) : undefined })),
    approvers: approvals.map(({ approverId, standing }) => ({ ...JSON.parse(standing), id: approverId })),
    terms: JSON.parse(row.terms),
    breakGlass: JSON.parse(row.breakGlass ?? "null"),
  };
}

export async function findChange({ client }: Reader, id: string): Promise<ChangeRecord | undefined> {
  const row = await client.change.findUnique({ where: { id }, include: changeRelations });
  return row ? recordOf(row) : undefined;
}

export async function loadChange({ client }: Reader, id: string): Promise<ChangeRecord> {
  return recordOf(await client.change.findUniqueOrThrow({ where: { id }, include: changeRelations }));
}

export async function findSubmission(
  { client }: Reader,
  requesterId: string,
  idempotencyKey: string,
): Promise<ChangeRecord | undefined> {
  const where = { requesterId_idempotencyKey: { requesterId, idempotencyKey } };
  const row = await client.change.findUnique({ where, include: changeRelations });
  return row ? recordOf(row) : undefined;
}

export type NewChange = {
  intent: PinnedIntent;
  plan: Plan;
  reason: string;
  run: Run;
  requester: Person;
  onBehalfOf?: Person;
  signIn?: SignIn;
  terms: Terms;
  expiresAt: Date;
  idempotencyKey?: string;
  submissionDigest?: string;
};

// Every row of a list carries its search text, and every word of it is indexed.
const mostObjectsSearched = 100;

function planColumns(plan: Plan, reason: string, requester: Person): Pick<Change, PlanColumn> {
  const written = plan.steps.filter(({ effect }) => effect !== "unchanged").slice(0, mostObjectsSearched);
  const objects = written.map(({ target }) => describeTarget(target));
  const searchText = [plan.title, reason, requester.name, requester.email, ...objects].join("\n").toLowerCase();
  return { title: plan.title, risk: plan.risk, digest: plan.digest, needsAdmin: needsAdmin(plan), searchText };
}
type PlanColumn = "title" | "risk" | "digest" | "needsAdmin" | "searchText";

function requestDetails({ title, digest, risk }: Plan): AuditEvent["details"] {
  return { summary: title, digest, risk };
}

async function attachPlan(
  tx: Transaction,
  change: Pick<Change, "id" | "revision">,
  intent: Intent,
  plan: Plan,
): Promise<void> {
  const where = { changeId: change.id };
  await saveDocument(tx, change, "plan", storablePlan(plan));
  await tx.client.changeTarget.deleteMany({ where });
  const keys = plan.steps.map(({ target }) => targetKey(target));
  if (plan.stack) keys.push(stackLock(plan.stack.id));
  await tx.client.changeTarget.createMany({ data: keys.map((key) => ({ ...where, key })) });
  // Places are only ever added: the timeline still tells of the earlier plans.
  for (const { cluster, namespace = "" } of placesOf(intent, plan)) {
    const create = { ...where, cluster, namespace };
    await tx.client.changePlace.upsert({ where: { changeId_cluster_namespace: create }, create, update: {} });
  }
}

export async function insertChange(tx: Transaction, request: NewChange): Promise<ChangeRecord> {
  const { intent, plan, run, requester, onBehalfOf, signIn, ...columns } = request;
  const now = new Date();
  const row = await tx.client.change.create({
    data: {
      ...columns,
      ...planColumns(plan, request.reason, requester),
      id: newId(),
      terms: JSON.stringify(request.terms),
      type: intent.type,
      cluster: intent.cluster,
      status: "pending",
      requesterId: requester.id,
      onBehalfOfId: onBehalfOf?.id,
      signIn: JSON.stringify(signIn),
      authors: intent.pinned && JSON.stringify(intent.pinned.authors),
      run: typeof run === "string" ? run : run.at,
      createdAt: now,
      updatedAt: now,
    },
  });
  await saveDocument(tx, row, "intent", intent);
  await saveDocument(tx, row, "intent-view", viewIntent(intent));
  await attachPlan(tx, row, intent, plan);
  const details = { ...requestDetails(plan), comment: request.reason, onBehalfOf, signIn };
  await appendAudit(tx, { action: "change.requested", actor: requester, changeId: row.id, details });
  const change = await loadChange(tx, row.id);
  await indexChange(tx, change);
  await tellOfPlan(tx, change, requester, plan.riskReasons);
  return announce(tx, change);
}

/** Starts a new revision. Approvals and results belong to the old one, and so no longer count. */
export async function replacePlan(
  tx: Transaction,
  change: ChangeRecord,
  next: Pick<NewChange, "intent" | "plan" | "terms" | "expiresAt">,
  actor: Person,
): Promise<ChangeRecord> {
  const { intent, plan, ...terms } = next;
  const revision = change.revision + 1;
  await attachPlan(tx, { id: change.id, revision }, intent, plan);
  const reset = { statusDetail: null, dueAt: null, finishedAt: null, cancelRequested: false };
  const update = { ...planColumns(plan, change.reason, change.requester), ...terms, ...reset, revision };
  const event = { action: "change.replanned", actor, details: requestDetails(plan) } as const;
  const replanned = await saveTransition(tx, change, { ...update, status: "pending" }, event);
  await indexChange(tx, replanned);
  await tellOfPlan(tx, replanned, actor, plan.riskReasons);
  return replanned;
}

export async function addApproval(
  tx: Transaction,
  change: ChangeRecord,
  { id: approverId, ...standing }: Standing,
  signIn?: SignIn,
): Promise<void> {
  const { id: changeId, revision, digest } = change;
  await tx.client.approval.create({
    data: {
      changeId,
      revision,
      digest,
      approverId,
      standing: JSON.stringify(standing),
      signIn: JSON.stringify(signIn),
      at: new Date(),
    },
  });
}

/** The only way to change a change's state: conditional on the version read, with its audit entry and notification. */
export async function saveTransition(
  tx: Transaction,
  change: ChangeRecord,
  { terms, breakGlass, ...update }: ChangeUpdate,
  event: Omit<AuditEvent, "changeId">,
): Promise<ChangeRecord> {
  const { count } = await tx.client.change.updateMany({
    where: { id: change.id, version: change.version },
    data: {
      ...update,
      terms: JSON.stringify(terms),
      breakGlass: JSON.stringify(breakGlass),
      version: change.version + 1,
      updatedAt: new Date(),
    },
  });
  if (count === 0) throw new Problem("wrong-state", "Someone else acted on this change just now. Look at it again.");
  await appendAudit(tx, { ...event, changeId: change.id });
  const saved = await loadChange(tx, change.id);
  await tellOfTransition(tx, change, saved, event);
  if (change.status === "running" && saved.status !== "running")
    tx.afterCommit(() => metrics().runs.inc({ status: saved.status }));
  return announce(tx, saved);
}

export function announce<Changed extends Pick<ChangeRecord, "id" | "places">>(
  tx: Transaction,
  change: Changed,
): Changed {
  tx.announce({ id: change.id, places: change.places });
  return change;
}
