/**
 * With `onFailure: revert`, a plan carries its way back: the inverse of all that it writes, previewed on top of it and
 * approved with it. If the change fails or degrades, that very request is planned for real, and runs without a further
 * approval only if it stays within what was reviewed.
 */
import type { Engine } from "@/lib/engine";
import { groupBy } from "@/lib/impact/gather";
import { singlesOf, type PinnedIntent } from "@/lib/intents/intent";
import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { canonicalJson, jsonEqual } from "@/lib/kube/json";
import { describeTarget, isSamePlace, targetKey } from "@/lib/kube/target";
import { planDifferences } from "@/lib/plan/compare";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import { runsOnce } from "@/lib/plan/hooks";
import { isRemoval, writingSteps, type Plan, type Step } from "@/lib/plan/plan";
import { assessRisk, needsAdmin } from "@/lib/plan/risk";
import { firstFew, type EarlierPart, type Occasion } from "@/lib/planning/preview/planning";
import { planPastPolicy } from "@/lib/workflow/break-glass";
import type { Actor } from "@/lib/workflow/grants";
import { placesOf } from "@/lib/workflow/places";
import { askedParts, didOf, undoingOf } from "./inverses";
import { planChange } from "./plan-change";

function hooksThatRun(parts: EarlierPart[], isSequence: boolean): string[] {
  return parts.flatMap(({ stage, cluster, plan }) =>
    writingSteps(plan)
      .filter(({ hook, target, effect }) => hook && runsOnce(target) && effect !== "delete")
      .map(
        ({ target }) =>
          `${isSequence ? `Stage ${stage + 1}, in ${cluster}: ` : ""}What the hook ${describeTarget(target)} does cannot be undone.`,
      ),
  );
}

const keyOf = ({ cluster, target }: Plan["steps"][number]): string => `${cluster} ${targetKey(target)}`;

/** A stack goes back to a revision, which holds neither a hotfix that was made since nor an object that it adopts now. */
function notAsToday(forward: Plan, back: Plan): Finding[] {
  const lastSteps = new Map(back.steps.map((step) => [keyOf(step), step]));
  return [...groupBy(forward.steps, keyOf)].flatMap(([key, steps]): Finding[] => {
    const [[first], last] = [steps, lastSteps.get(key)];
    if (!last || !first.basis || first.hook) return [];
    const { target, cluster } = first;
    const about = { severity: "warning", target, ...(forward.stages && { cluster }) } as const;
    if (isRemoval(last.effect) && steps.some(({ adopted }) => adopted)) {
      const message = `${describeTarget(target)} was there before the stack adopted it, and the way back deletes it.`;
      return [{ ...about, code: "deletes-adopted", message }];
    }
    if (last.operation.verb !== "apply" || first.effect !== "update") return [];
    const paths = first.fields
      .filter(
        ({ deferred, autoscaled, restartTime, reordered }) => !(deferred || autoscaled || restartTime || reordered),
      )
      .filter(({ at, before }) => !jsonEqual(before, valueAt(last.after, at)))
      .map(({ at }) => printFieldPath(at));
    if (paths.length === 0) return [];
    const message = `The way back gives ${describeTarget(target)} what the stack's revision has, and not what it has today, in ${firstFew(paths)}.`;
    return [{ ...about, code: "way-back-differs", message }];
  });
}

function findingsOf(
  forward: { intent: PinnedIntent; plan: Plan },
  back: { intent: PinnedIntent; plan: Plan },
): Finding[] {
  const places = placesOf(forward.intent, forward.plan);
  const elsewhere = placesOf(back.intent, back.plan).some((place) => !places.some((one) => isSamePlace(one, place)));
  const [blocker] = blockersOf(back.plan.findings);
  const why = blocker ? blocker.message : elsewhere && "It would write in a namespace that the change itself does not.";
  if (why) {
    const message = `The way back would not work, so the change cannot revert by itself. ${why}`;
    const { part, ...about } = blocker ?? {};
    return [{ ...about, code: "no-way-back", severity: "blocker", message }];
  }
  const differing = notAsToday(forward.plan, back.plan);
  if (!needsAdmin(back.plan)) return differing;
  const message = "The way back affects access or admission, so an admin of the whole cluster must approve.";
  return [...differing, { code: "way-back-needs-admin", severity: "warning", message }];
}

/** The plan with its way back. The policy's blockers do not hold for that, since it only puts back what stands now. */
export async function withWayBack(
  engine: Engine,
  requester: Actor,
  { intent, plan }: { intent: PinnedIntent; plan: Plan },
  { purpose }: Occasion,
): Promise<Plan> {
  if (blockersOf(plan.findings).some(({ byPolicy }) => !byPolicy)) return plan;
  const [parts, isSequence] = [askedParts(intent, plan), intent.type === "sequence"];
  const did = await didOf(engine.store, parts, (part) => writingSteps(part.plan), { id: "", finishedAt: new Date() });
  const undoing = undoingOf(did, { isSequence, exactly: true });
  const occasion = { purpose: purpose === "preview" ? purpose : "submit" } as const;
  const back = undoing.intent && {
    intent: undoing.intent,
    plan: planPastPolicy(await planChange(engine, requester, undoing.intent, occasion, parts)),
  };
  const findings = [...plan.findings, ...(back ? findingsOf({ intent, plan }, back) : [])];
  const guarded = new Set(back?.plan.requests?.flatMap((request) => (request.needsAdmin ? request.cluster : [])));
  // Given the plan, only the revisions are left to choose. The way back's own digest would hold values of dry runs.
  const revisions = did.map(({ earlierRevision }) => earlierRevision ?? null);
  return {
    ...plan,
    ...assessRisk({ ...plan, findings }),
    findings,
    requests: plan.requests?.map((request) =>
      guarded.has(request.cluster) ? { ...request, needsAdmin: true } : request,
    ),
    digest: engine.store.keys.sign("plan", canonicalJson([plan.digest, "revert", revisions])),
    wayBack: {
      ...back,
      parts: Object.fromEntries(did.map((one) => [one.key, one.parts])),
      lasting: [...new Set([...hooksThatRun(parts, isSequence), ...undoing.lasting])],
      digestWithout: plan.digest,
    },
  };
}

/** The reviewed way back, cut down to the parts that have written. Undefined if nothing is left of it. */
export function dueOfWayBack({ wayBack }: Plan, revertedId: string, written: Set<string>): PinnedIntent | undefined {
  const { intent, parts = {} } = wayBack ?? {};
  if (!intent) return undefined;
  const due = new Set(
    singlesOf(intent).filter(({ undoing }) => parts[undoing?.key ?? ""]?.some((key) => written.has(key))),
  );
  if (intent.type !== "sequence") return due.size > 0 ? { ...intent, reverts: revertedId } : undefined;
  const stages = intent.stages
    .map((stage) => ({
      ...stage,
      intents: stage.intents.filter((one) => due.has(one)).map((one) => ({ ...one, reverts: revertedId })),
    }))
    .filter(({ intents }) => intents.length > 0);
  const first = stages[0]?.intents[0];
  return first && { ...intent, cluster: first.cluster, stages, reverts: revertedId };
}

/** Whether it leaves the object as the reviewed step would. What it finds there is for `changed-since` to judge. */
function hasSameResult(reviewed: Step, { operation, effect, fields }: Step): boolean {
  if (isRemoval(effect)) return isRemoval(reviewed.effect);
  if (operation.verb === "apply") {
    const isSameBody = reviewed.operation.verb === "apply" && jsonEqual(reviewed.operation.object, operation.object);
    return isSameBody && (effect !== "replace" || reviewed.effect === "replace");
  }
  const results = new Map(reviewed.fields.map((field) => [printFieldPath(field.at), field]));
  return fields.every(({ at, after }) => {
    const then = results.get(printFieldPath(at));
    return then && (then.deferred || jsonEqual(then.after, after));
  });
}

/**
 * Why a revert that has just been planned goes beyond the way back that was reviewed. None means that it may run.
 * `written` are the steps that the failed run wrote.
 */
export function beyondWayBack(forward: Plan, fresh: Plan, written: Plan["steps"], madeByHooks: Set<string>): string[] {
  const wasWritten = new Set(written.map(keyOf));
  const reviewed = groupBy(forward.wayBack?.plan?.steps ?? [], keyOf);
  function isCovered(step: Plan["steps"][number]): boolean {
    // What its own hooks have left is in the stack's inventory, and goes with the rest.
    if (step.effect === "delete" && madeByHooks.has(step.basis?.uid ?? "")) return true;
    const bare = (one: Step): Pick<Plan, "findings"> & { steps: Step[] } => ({
      steps: [{ ...one, awaits: undefined }],
      findings: [],
    });
    return (reviewed.get(keyOf(step)) ?? []).some((one) =>
      wasWritten.has(keyOf(step)) ? hasSameResult(one, step) : planDifferences(bare(one), bare(step)).length === 0,
    );
  }
  const later = fresh.findings.filter(({ code, severity }) => code === "changed-since" && severity !== "info");
  const unreviewed = fresh.steps.filter((step) => step.effect !== "unchanged" && !isCovered(step));
  return [
    ...later.map(({ message }) => message.replace(/ The revert [^.]*\.$/, "")),
    ...unreviewed.map(({ target }) => `What it would write to ${describeTarget(target)} is not what was reviewed.`),
    ...(needsAdmin(fresh) && !needsAdmin(forward) ? ["It has come to need an admin's approval."] : []),
  ];
}
