/** Whether an apply has a chart, and which manifests it then means. */
import type { Revision } from "@/lib/db/revisions";
import { canonicalJson } from "@/lib/kube/json";
import type { ChartRecord, PlannedChart } from "@/lib/plan/chart";
import type { Finding } from "@/lib/plan/finding";
import type { Planning, KnownStack } from "@/lib/planning/preview/planning";
import { originOf, type Origin, type StackApply } from "@/lib/planning/stacks/origin";
import { changedValues, earlierOf, earlierOfRecord, inputsOfRecord, inputsOfRequest } from "./inputs";
import { planChart, type ChartDraft } from "./plan-chart";
import { ChartBlocked } from "./render";

export type Sourced = { origin: Origin; findings: Finding[] } & Partial<Omit<ChartDraft, "files">>;

/** A rollback applies what was rendered then, and its revision remembers the chart as that one did. */
function asRecorded(record: ChartRecord, newest: Revision | undefined): PlannedChart {
  const earlier = newest?.chart && earlierOfRecord(newest.chart);
  const changed = changedValues(record, earlier);
  return {
    record,
    earlier: earlier?.shown,
    changedValues: changed,
    generated: [],
    isUpgrade: true,
    secrets: [],
    random: [],
  };
}

/**
 * A run takes the manifests that were reviewed. A copy, and a promotion with what it has `merged`, render the chart anew,
 * so that the stack gets its own names and keeps its own generated passwords. Without an origin, the findings say why.
 */
export async function sourceOf(
  planning: Planning,
  intent: StackApply,
  { stack, newest, merged }: { stack?: KnownStack; newest?: Revision; merged?: Origin },
): Promise<Sourced | { findings: Finding[] }> {
  const { occasion } = planning;
  const stored = merged ?? (intent.chart ? undefined : await originOf(planning, intent));
  const record = stored?.chart;
  if (stored && !record) return { origin: stored, findings: [] };
  if (stored && record && !merged && !intent.revision?.of)
    return { origin: stored, chart: asRecorded(record, newest), findings: [] };

  const reviewed = occasion.purpose === "verify" ? occasion.reviewed : undefined;
  const { files, chart } = reviewed?.stack ?? {};
  if (files && chart) return { origin: { files, secrets: chart.secrets }, chart, findings: [] };
  try {
    const earlier = await earlierOf(
      planning,
      intent,
      newest,
      stack?.deleted ? (stack.lastChange?.createdAt ?? new Date()) : undefined,
    );
    const inputs = await (record ? inputsOfRecord(record) : inputsOfRequest(intent, earlier));
    const { files, ...draft } = await planChart(planning, intent, inputs, { earlier, newest });
    return { origin: { files, secrets: draft.chart.secrets }, ...draft };
  } catch (error) {
    if (error instanceof ChartBlocked) return { findings: error.findings };
    throw error;
  }
}

/** A chart's version or a comment in its values can change with no write. That still makes a revision. */
export function keepsChart(chart: PlannedChart | undefined, newest: Revision | undefined): boolean {
  const told = (record: ChartRecord | undefined): unknown =>
    record && { ...record.shown, notes: undefined, commit: undefined, given: record.values };
  return canonicalJson([told(chart?.record)]) === canonicalJson([told(newest?.chart)]);
}
