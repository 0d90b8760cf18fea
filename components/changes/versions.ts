/** What differs between two versions of a change, as texts to compare line by line. */
import { describeSites } from "@/components/plans/stage-groups";
import { describeStep } from "@/components/plans/step-words";
import type { Intent } from "@/lib/intents/intent";
import type { WhenToRun } from "@/lib/intents/submission";
import { objectAt, parseJson, stringifyJson } from "@/lib/kube/json";
import { printDocument } from "@/lib/manifests/print";
import { placeOfKey } from "@/lib/plan/stages";
import type { AuditEntryView } from "@/lib/wire/audit";
import type { PlanView, StepView } from "@/lib/wire/plans";

export type Version = { reason: string; run: WhenToRun; intent: Intent; plan: PlanView };
export type Difference = { key: string; label: string; before: string | undefined; after: string | undefined };

/** The run that the change was in when this person last did something with it. */
export function runActedOn(timeline: AuditEntryView[], personId: string): number | undefined {
  const last = timeline.findLastIndex(({ actor }) => actor?.id === personId);
  if (last < 0) return undefined;
  const starts = timeline.slice(0, last + 1).filter(({ action }) => /^change\.(replanned|amended)$/.test(action));
  return starts.length + 1;
}

const yamlOf = (value: unknown): string => printDocument(objectAt(parseJson(stringifyJson(value))));

/** Without its manifests, which the steps show as they would be written, and without options that say nothing. */
function askedIn(intent: Intent): object {
  if (intent.type === "sequence")
    return { ...intent, stages: intent.stages.map((stage) => ({ ...stage, intents: stage.intents.map(askedIn) })) };
  const left = ["base", "original", "manifests", "files"];
  const isDefault = (key: string, value: unknown): boolean => value === (key === "prune") && key !== "registered";
  return Object.fromEntries(
    Object.entries(intent).filter(([key, value]) => !left.includes(key) && !isDefault(key, value)),
  );
}

function requestText({ intent, plan }: Version): string {
  const pinsOf = ({ commit, chart }: Pick<PlanView, "commit" | "chart">): object => ({
    commit,
    chartDigest: chart?.digest,
  });
  const pinned = (plan.stages ?? []).flatMap(({ parts }) => parts).filter(({ commit, chart }) => commit ?? chart);
  const parts = pinned.length > 0 ? Object.fromEntries(pinned.map((part) => [part.key, pinsOf(part)])) : undefined;
  return yamlOf({ ...askedIn(intent), ...pinsOf(plan), parts, onFailure: plan.wayBack && "revert" });
}

function timingText({ run }: Version): string {
  if (typeof run !== "string") return `Run at ${new Date(run.at).toLocaleString()}`;
  return run === "auto" ? "Run at once" : "Wait until someone presses Execute";
}

/** It reads the same from a plan in outline as from a whole one. */
function stepText({ effect, after, fields }: StepView): string {
  if (effect === "create" && after) return `# create\n${printDocument(after)}`;
  const written = fields.map(({ path, after, deferred }) => [
    path,
    after ?? (deferred ? "(set at execution)" : "(removed)"),
  ]);
  return `# ${effect}\n${effect === "delete" || fields.length === 0 ? "" : yamlOf(Object.fromEntries(written))}`;
}

export function differencesBetween(earlier: Version, now: Version): Difference[] {
  const [was, is] = [earlier, now].map(({ plan }) => {
    const writing = plan.steps.filter(({ effect }) => effect !== "unchanged");
    return new Map(writing.map((step) => [`${step.cluster} ${step.id}`, step]));
  });
  const steps = [...new Map([...(is ?? []), ...(was ?? [])])].map(([key, step]) => {
    const [before, after] = [was?.get(key), is?.get(key)].map((one) => one && stepText(one));
    const note = before === undefined ? ": new in this version" : after === undefined ? ": no longer written" : "";
    const where = step.part ? `, in ${describeSites([{ ...placeOfKey(step.part), cluster: step.cluster }])}` : "";
    return { key, label: describeStep(step) + where + note, before, after };
  });
  return [
    { key: "reason", label: "The reason", before: earlier.reason, after: now.reason },
    { key: "run", label: "Once it is approved", before: timingText(earlier), after: timingText(now) },
    ...steps,
    { key: "request", label: "The request", before: requestText(earlier), after: requestText(now) },
  ].filter(({ before, after }) => before !== after);
}
