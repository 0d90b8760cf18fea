import { ArrowDown, ArrowUp, Pencil, Plus, Trash2, type LucideIcon } from "lucide-react";
import { useEffect, useMemo, type ReactNode } from "react";
import { ClusterChip } from "@/components/plans/cluster-chip";
import type { FindingActions } from "@/components/plans/findings";
import { AddNamespace } from "@/components/stacks/add-namespace";
import { Conflicts } from "@/components/stacks/promote";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Field } from "@/components/ui/field";
import { errorsByField } from "@/components/ui/field-errors";
import { Input } from "@/components/ui/inputs";
import { Notice } from "@/components/ui/notice";
import { useUrlState } from "@/components/ui/use-url-state";
import type { Single } from "@/lib/intents/intent";
import { sequenceLimits } from "@/lib/intents/sequence";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import type { PromotionConflict } from "@/lib/plan/promotion";
import type { PlanView } from "@/lib/wire/plans";
import {
  intentOf,
  placeFindings,
  stepsOf,
  withIntent,
  withoutStep,
  withStageMoved,
  withStepMoved,
  type Direction,
  type DraftStage,
  type DraftStep,
  type Placed,
} from "./draft";
import { stepTitle } from "./step-title";

export type Answered = { stages: DraftStage[]; plan: PlanView };

/** `focusOn` is the id of the control that has the focus afterwards. */
type Editing = { stages: DraftStage[]; onChange: (stages: DraftStage[], focusOn?: string) => void };

type Props = Editing & { faults: Placed; answered: Answered | undefined; focus: { id: string } | undefined };

const directions: { by: Direction; word: string; icon: LucideIcon }[] = [
  { by: -1, word: "earlier", icon: ArrowUp },
  { by: 1, word: "later", icon: ArrowDown },
];

function conflictsByStep({ stages, plan }: Answered): Map<string | undefined, PromotionConflict[] | undefined> {
  const pairs = (plan.stages ?? []).flatMap(({ parts }, index) =>
    parts.map(
      ({ intents: [first = 0], promotion }) => [stages[index]?.steps[first]?.id, promotion?.conflicts] as const,
    ),
  );
  return new Map(pairs);
}

function useOpen(): (step: string, stage?: string) => void {
  const url = useUrlState();
  return (step, stage) => history.pushState(null, "", url.hrefWith({ step, stage }));
}

export function StageList({ faults, answered, focus, ...editing }: Props): ReactNode {
  const { stages, onChange } = editing;
  const open = useOpen();
  useEffect(() => {
    if (focus) document.getElementById(focus.id)?.focus();
  }, [focus]);
  const blockers = useMemo(
    () => answered && placeFindings(answered.stages, answered.plan, blockersOf(answered.plan.findings)),
    [answered],
  );
  const conflicts = answered && conflictsByStep(answered);
  const findingsAt = (id: string): Finding[] => faults.get(id) ?? blockers?.get(id) ?? [];
  const hasRoom = stepsOf(stages).length < sequenceLimits.intents;
  const isFull = !hasRoom || stages.length >= sequenceLimits.stages;

  return (
    <Section title="Sequence">
      <Blockers findings={findingsAt("")} />
      {stages.map((stage, index) => {
        const label = `stage ${index + 1}`;
        const errors = errorsByField(faults.get(stage.id));
        const text = (field: "name" | "soak", name: string, placeholder: string): ReactNode => (
          <Field label={name} error={errors[field]}>
            {(control) => (
              <Input
                {...control}
                autoComplete="off"
                placeholder={placeholder}
                value={stage[field]}
                onChange={(event) => onChange(stages.with(index, { ...stage, [field]: event.target.value }))}
              />
            )}
          </Field>
        );
        return (
          <Card key={stage.id} role="group" aria-label={`Stage ${index + 1}`}>
            <div className="flex items-center border-b bg-sunken py-1 pr-1.5 pl-3">
              <h3 className="flex-1 font-semibold">Stage {index + 1}</h3>
              {directions.map(({ by, word, icon }) => (
                <IconButton
                  key={word}
                  id={`stage-${word}-${stage.id}`}
                  icon={icon}
                  label={`Move ${label} ${word}`}
                  unavailable={!stages[index + by]}
                  onClick={() => onChange(withStageMoved(stages, index, by), `stage-${word}-${stage.id}`)}
                />
              ))}
            </div>
            <ul className="divide-y border-b">
              {stage.steps.map((step) => (
                <Step
                  key={step.id}
                  {...editing}
                  step={step}
                  index={index}
                  findings={findingsAt(step.id)}
                  conflicts={conflicts?.get(step.id) ?? []}
                />
              ))}
            </ul>
            <div className="space-y-3 p-3">
              <Blockers findings={blockers?.get(stage.id) ?? []} />
              <div className="grid grid-cols-2 gap-3">
                {text("name", "Stage name", "Optional")}
                {text("soak", "Soak", "None, or such as 10m")}
              </div>
              <Button id={`add-${stage.id}`} size="small" unavailable={!hasRoom} onClick={() => open("new", stage.id)}>
                <Plus /> Add a step to {label}
              </Button>
            </div>
          </Card>
        );
      })}
      <div className="flex flex-wrap items-center gap-3">
        <Button id="add-" unavailable={isFull} aria-describedby="about-stages" onClick={() => open("new")}>
          <Plus /> {stages.length === 0 ? "Add a step" : "Add a later stage"}
        </Button>
        <p id="about-stages" className="min-w-0 flex-1 basis-56 text-xs text-muted">
          {isFull
            ? `A sequence has at most ${sequenceLimits.stages} stages and ${sequenceLimits.intents} steps.`
            : "The steps of one stage run together. A soak is how long the stage has to stay healthy."}
        </p>
      </div>
    </Section>
  );
}

type StepProps = Editing & { step: DraftStep; index: number; findings: Finding[]; conflicts: PromotionConflict[] };

function Step({ stages, onChange, step, index, findings, conflicts }: StepProps): ReactNode {
  const open = useOpen();
  const intent = intentOf(step);
  const title = stepTitle(intent);
  const isAlone = stages[index]?.steps.length === 1;
  const set = (next: Single): void => onChange(withIntent(stages, step.id, next));
  const apply = intent.type === "stack-apply" ? intent : undefined;
  const promote = apply?.promote;
  return (
    <li aria-label={`${title} in ${intent.cluster}`} className="space-y-2 py-2 pr-1.5 pl-3">
      <div className="flex flex-wrap items-center justify-end gap-x-2">
        <p className="min-w-0 flex-1 basis-48 wrap-anywhere">
          <span className="mr-1 font-medium">{title}</span> <ClusterChip cluster={intent.cluster} small />
        </p>
        <div className="flex">
          {directions.map(({ by, word, icon }) => {
            const isStuck = isAlone ? !stages[index + by] : stages.length >= sequenceLimits.stages;
            const where = isAlone ? `into stage ${index + by + 1}` : `to a stage of its own`;
            return (
              <IconButton
                key={word}
                id={`${word}-${step.id}`}
                icon={icon}
                label={isStuck ? `Move ${word}` : `Move ${word}, ${where}`}
                unavailable={isStuck}
                onClick={() => onChange(withStepMoved(stages, step, by), `${word}-${step.id}`)}
              />
            );
          })}
          <IconButton id={`edit-${step.id}`} icon={Pencil} label="Edit" onClick={() => open(step.id)} />
          <IconButton icon={Trash2} label="Remove" onClick={() => onChange(withoutStep(stages, step.id), "add-")} />
        </div>
      </div>
      <div className="space-y-2 pr-1.5 empty:hidden">
        <Blockers
          findings={findings}
          actions={(finding) =>
            apply && (
              <AddNamespace
                cluster={apply.cluster}
                finding={finding}
                onAdd={(name) => set({ ...apply, addNamespaces: [...new Set([...(apply.addNamespaces ?? []), name])] })}
              />
            )
          }
        />
        {apply && promote && (
          <Conflicts
            conflicts={conflicts}
            settled={promote}
            onChange={(settled) => set({ ...apply, promote: { ...promote, ...settled } })}
          />
        )}
      </div>
    </li>
  );
}

const mostBlockers = 3;

function Blockers({ findings, actions }: { findings: Finding[]; actions?: FindingActions }): ReactNode {
  const more = findings.length - mostBlockers;
  return (
    <>
      {findings.slice(0, mostBlockers).map((finding, i) => (
        <Notice key={i} tone="bad" action={actions?.(finding)}>
          {finding.message}
        </Notice>
      ))}
      {more > 0 && <p className="text-xs text-muted">And {count(more, "more blocker")}.</p>}
    </>
  );
}

type IconProps = { id?: string; icon: LucideIcon; label: string; unavailable?: boolean; onClick: () => void };

function IconButton({ icon: Icon, label, ...button }: IconProps): ReactNode {
  return (
    <Button {...button} variant="quiet" size="icon" aria-label={label} title={label}>
      <Icon />
    </Button>
  );
}
