/**
 * Says an edit that many objects share once, so that the edits which differ stand out. The page and the command line
 * fold alike. No field is lost: it stays with its step, or is in a repeated edit that lists the step.
 */
import type { SharedStep, Site } from "@/components/plans/stage-groups";
import { count } from "@/components/ui/count";
import { canonicalJson } from "@/lib/kube/json";
import { podTemplatePath } from "@/lib/kube/pod-template";
import { targetKey, type Target } from "@/lib/kube/target";
import { historyKindOf } from "@/lib/kube/workload";
import type { FieldView } from "@/lib/plan/field-view";
import type { Finding } from "@/lib/plan/finding";
import type { StepView } from "@/lib/wire/plans";

type Restart = "restarts Pods" | "may restart Pods";

export type RepeatedEdit = { key: string; field: FieldView; restart?: Restart; sites?: Site[]; steps: StepView[] };

export type Folding = {
  edits: RepeatedEdit[];
  /** For each step whose repeated edits are folded: its other fields. */
  own: Map<StepView, FieldView[]>;
  /** The steps of which the repeated edits say everything. */
  away: Set<StepView>;
};

const fewestToFold = 3;

/** A custom workload, such as an Argo Rollout, most often has its Pod template where a Deployment has. */
function restartOf({ apiVersion, kind }: Target, { path }: FieldView): Restart | undefined {
  if (!/^spec\.template($|\.)/.test(path)) return undefined;
  if (historyKindOf({ apiVersion, kind })) return "restarts Pods";
  return podTemplatePath({ apiVersion, kind }) ? undefined : "may restart Pods";
}

export function foldSteps(steps: SharedStep[], findings: Finding[] = []): Folding {
  const warned = new Set(
    findings.flatMap(({ severity, target }) => (target && severity !== "info" ? targetKey(target) : [])),
  );
  const updates = steps.filter(({ effect, hook }) => effect === "update" && !hook);
  const alike = new Map<string, RepeatedEdit>();
  const keyed = updates.map((step) => {
    const fields = step.fields.map((field) => {
      // Values that are not shown, or not yet known, look alike and need not be.
      if (field.masked || field.deferred) return { field };
      const restart = restartOf(step.target, field);
      const { sites } = step;
      const key = canonicalJson({ field, restart, sites });
      const edit = alike.get(key) ?? { key, field, restart, sites, steps: [] };
      alike.set(key, edit);
      edit.steps.push(step);
      return { field, edit };
    });
    return { step, fields };
  });

  const isRepeated = (edit: RepeatedEdit | undefined): boolean => (edit?.steps.length ?? 0) >= fewestToFold;
  const folding: Folding = { edits: [...alike.values()].filter(isRepeated), own: new Map(), away: new Set() };
  for (const { step, fields } of keyed) {
    const own = fields.filter(({ edit }) => !isRepeated(edit)).map(({ field }) => field);
    // With no other edit, a warning is about the repeated ones, so they stay in view with it.
    if (own.length === fields.length || (own.length === 0 && warned.has(targetKey(step.target)))) continue;
    folding.own.set(step, own);
    if (own.length === 0 && step.verified && !step.adopted && !step.onTop && !step.differs) folding.away.add(step);
  }
  const rankOf = ({ restart, field }: RepeatedEdit): number =>
    restart ? 0 : field.path.startsWith("metadata.") ? 2 : 1;
  folding.edits.sort((a, b) => rankOf(a) - rankOf(b));
  return folding;
}

/** "label helm.sh/chart". Any other field goes by its path. */
export function nameOfEdit({ field: { path } }: RepeatedEdit): string {
  const [, template, what, bare, quoted] =
    /^(spec\.template\.)?metadata\.(label|annotation)s\.(?:([\w-]+)|"([\w./-]+)")$/.exec(path) ?? [];
  return what ? `${template ? "template " : ""}${what} ${bare ?? quoted}` : path;
}

export function describeAway({ away: { size } }: Folding): string | undefined {
  return size > 0 ? `${count(size, "object has", "objects have")} no other edit.` : undefined;
}
