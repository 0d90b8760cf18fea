import { Ban, Check, ChevronRight, CircleDashed, LoaderCircle, TriangleAlert, X } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { describeCondition, hasOrder, phasesToTell, titleOf } from "@/components/plans/phases";
import { StateIcon, type Look } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { LongList } from "@/components/ui/long-list";
import { Time } from "@/components/ui/time";
import { toneText } from "@/components/ui/tone";
import type { PlanView } from "@/lib/wire/plans";
import { phaseLabels, withProgress, type PhaseProgress, type PhaseState, type Progress } from "./phase-progress";
import { StepLine, WaitLine } from "./run-progress";
import { rowMaker } from "./run-rows";

const stateLooks: Record<PhaseState, Omit<Look, "label">> = {
  done: { tone: "good", icon: Check },
  "under-way": { tone: "accent", icon: LoaderCircle, spins: true },
  "to-come": { tone: "neutral", icon: CircleDashed },
  failed: { tone: "bad", icon: X },
  stopped: { tone: "warn", icon: Ban },
  unfinished: { tone: "warn", icon: TriangleAlert },
  skipped: { tone: "warn", icon: CircleDashed },
  "not-run": { tone: "neutral", icon: CircleDashed },
  "in-reserve": { tone: "neutral", icon: CircleDashed },
};

const ahead: PhaseState[] = ["under-way", "to-come", "in-reserve"];

const shownAtFirst = 8;

/** With `run`, each phase says how far it has got. */
type Props = { plan: PlanView; run?: Progress };

export function PhaseList({ plan, run, title = "Phases" }: Props & { title?: string }): ReactNode {
  const [all, setAll] = useState(false);
  const told = useMemo(() => phasesToTell(plan), [plan]);
  // A sequence has phases only within each of its parts.
  if (plan.stages || !hasOrder(told)) return null;
  const phases: PhaseProgress[] = run ? withProgress(told, run) : told;
  // Of many phases, those around the one that the run has reached.
  const reached = phases.findIndex(({ state }) => state !== "done");
  const first = all ? 0 : Math.max(Math.min(reached - 2, phases.length - shownAtFirst), 0);
  const shown = phases.slice(first, all ? undefined : first + shownAtFirst);
  return (
    <Section title={title}>
      <ol start={first + 1} className="divide-y overflow-clip rounded-lg border">
        {shown.map((phase, i) => (
          <Phase key={first + i} number={first + i + 1} phase={phase} plan={plan} run={run} />
        ))}
      </ol>
      {phases.length > shownAtFirst && (
        <Button size="small" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? "Show fewer phases" : `Show all ${phases.length} phases`}
        </Button>
      )}
    </Section>
  );
}

function Phase({ number, phase, plan, run }: Props & { number: number; phase: PhaseProgress }): ReactNode {
  const [open, setOpen] = useState(false);
  const { state, steps, waits, onFailure } = phase;
  const look = state && { ...stateLooks[state], label: phaseLabels[state] };
  const event = steps[0]?.hook?.event;
  // Once the run is past a phase, or will never get to it, the phase waits for nothing.
  const condition = (!state || ahead.includes(state)) && describeCondition(phase);
  const waitOf = (id: string): Progress["waits"][number] | undefined => run?.waits.find(({ waitId }) => waitId === id);
  const since =
    state === "under-way" && waits.map(({ id }) => waitOf(id)).find((wait) => wait?.state === "waiting")?.at;
  const rows = open ? steps.map(rowMaker({ plan, results: [], waits: [], ...run })) : [];
  const status = state && run?.status;
  return (
    <li aria-current={state === "under-way" ? "step" : undefined}>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className={`flex min-h-10 w-full items-start gap-2 px-3 py-2.5 text-left -outline-offset-2 ${state === "under-way" ? "bg-accent-soft" : "hover:bg-sunken"}`}
      >
        <ChevronRight className={`mt-0.5 text-muted ${open ? "rotate-90" : ""}`} />
        <span className="flex min-w-0 flex-1 flex-wrap items-start gap-x-3 gap-y-0.5">
          <span className="min-w-0 flex-1 basis-56 wrap-anywhere">
            <span className="text-muted">{onFailure ? "If it fails:" : `${number}.`}</span>{" "}
            <span className="font-medium">{titleOf(phase)}</span>
            {event && <span className="text-muted"> · {event} hook</span>}{" "}
            {condition && (
              <span className="block text-xs/5 text-muted">
                {since ? "Waiting" : "Waits"} until {condition}
                {since && (
                  <>
                    {" "}
                    · began <Time at={since} />
                  </>
                )}
              </span>
            )}
          </span>{" "}
          {look && (
            <span className={`flex items-center gap-1.5 text-xs/5 font-medium ${toneText[look.tone]}`}>
              <StateIcon look={look} className="size-3.5" />
              {look.label}
            </span>
          )}
        </span>
      </button>
      {open && (
        <div className="*:pl-9">
          <LongList label={`Steps of phase ${number}`} items={rows} rowHeight={37}>
            {(row) => <StepLine {...row} status={status} />}
          </LongList>
          {waits.map((wait) => (
            <WaitLine key={wait.id} title={wait.title} result={waitOf(wait.id)} status={status} />
          ))}
        </div>
      )}
    </li>
  );
}
