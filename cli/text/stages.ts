/** A sequence's stages in words: where each goes, what it does there, and how far it has got. */
import { oneLine } from "@/cli/terminal";
import { withProgress, type PhaseProgress } from "@/components/changes/phase-progress";
import { progressOfStages, stageLabels } from "@/components/changes/stage-progress";
import { hasOrder, phasesToTell, tellPhases } from "@/components/plans/phases";
import { describeSites, planOfPart, workOf, type PartView, type Work } from "@/components/plans/stage-groups";
import { actionOf } from "@/components/plans/step-words";
import { describeStage, endTask, qualified } from "@/lib/plan/stages";
import type { ChangeView } from "@/lib/wire/changes";
import type { PlanView, StepView } from "@/lib/wire/plans";
import { describeCluster, type Environments } from "@/lib/workflow/environments";
import { phaseLines } from "./phases";

export type Run = Pick<ChangeView, "status" | "statusDetail" | "health" | "stage" | "paused" | "results" | "waits">;

const mostNamed = 5;

export function tally(steps: StepView[]): string {
  const counts = new Map<string, number>();
  for (const effect of steps.map(actionOf).sort()) counts.set(effect, (counts.get(effect) ?? 0) + 1);
  const parts = [...counts].map(([effect, n]) => (effect === "unchanged" ? `${n} unchanged` : `${n} to ${effect}`));
  return parts.join(", ") || "none";
}

export function nameClusters(clusters: string[], environments: Environments | undefined): string {
  return clusters.map((name) => describeCluster(name, environments?.get(name))).join(", ");
}

/** For a part of a stage that has started. Each ends by itself. */
export function phasesOfPart(plan: PlanView, part: PartView, run: Run): PhaseProgress[] {
  const end = run.waits.find(({ waitId }) => waitId === qualified(part.key, endTask))?.state;
  const status = !end ? run.status : end === "in-place" ? "succeeded" : "failed";
  return withProgress(phasesToTell(planOfPart(plan, part)), { ...run, status });
}

function comparison({ beside }: Work): string[] {
  if (!beside) return [];
  const { differing } = beside;
  if (differing.length === 0) return [`The same as in ${describeSites([beside])}.`];
  const rest = differing.length > mostNamed ? ` and ${differing.length - mostNamed} more` : "";
  return [`It differs from ${describeSites([beside])} in ${differing.slice(0, mostNamed).join(", ")}${rest}.`];
}

function orderOf(plan: PlanView, { steps: [first] }: Work): string[] {
  const phases = phasesToTell({ ...plan, phases: plan.phases.filter(({ part }) => part && part === first?.part) });
  return hasOrder(phases) ? [tellPhases(phases)] : [];
}

/** Of the stage that the run has reached: the parts that have ended differently, or are among their phases. */
function partLines(plan: PlanView, parts: PartView[], run: Run): string[] {
  const endOf = ({ key }: PartView): Run["waits"][number] | undefined =>
    run.waits.find(({ waitId }) => waitId === qualified(key, endTask));
  if (parts.every((part) => endOf(part)?.state === "in-place")) return [];
  return parts.flatMap((part) => {
    const end = endOf(part);
    const how = !end ? "It has not ended." : end.state === "in-place" ? "It is written." : (end.message ?? end.state);
    const phases = end?.state === "in-place" ? [] : phaseLines(phasesOfPart(plan, part, run));
    return [`  In ${part.cluster}: ${how}`, ...phases.map((line) => `    ${line}`)];
  });
}

/** Each level is indented by two more spaces. */
export function stageLines(plan: PlanView, environments?: Environments, run?: Run): string[] {
  const { stages = [] } = plan;
  const [work, progress] = [workOf(plan), run && progressOfStages(stages, run)];
  const lines = stages.flatMap(({ soak, parts }, index) => {
    const { state, until } = progress?.[index] ?? {};
    const label = state
      ? ` [${stageLabels[state].toLowerCase()}${until ? ` until ${until.replace(/\.\d+/, "")}` : ""}]`
      : "";
    return [
      `${describeStage(stages, index)}${soak ? `, with a soak of ${soak}` : ""}${label}`,
      ...(parts.length === 0 ? ["  Your grants do not cover it."] : []),
      ...(work[index] ?? []).flatMap((one) => [
        `  ${nameClusters(one.clusters, environments)}: ${one.title}`,
        ...[...comparison(one), ...orderOf(plan, one)].map((line) => `    ${line}`),
      ]),
      ...(run?.stage === index ? partLines(plan, parts, run) : []),
    ];
  });
  return lines.map(oneLine);
}

export function wayBackLines({ wayBack }: PlanView): string[] {
  if (!wayBack) return [];
  const { plan, lasting } = wayBack;
  const writes = plan?.steps.filter(({ effect }) => effect !== "unchanged") ?? [];
  const order = (plan?.stages?.length ?? 0) > 1 ? ", newest stage first" : "";
  return [
    plan
      ? `If it fails or degrades, it is reverted without another review${order}: ${tally(writes)}.`
      : "It would write nothing. If the change fails or degrades, all stays as it is then.",
    ...(lasting.length > 0 ? ["What it does not undo:", ...lasting.map((sentence) => `  ${sentence}`)] : []),
  ].map(oneLine);
}
