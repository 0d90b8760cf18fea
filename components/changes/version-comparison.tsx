import { useEffect, useMemo, useState, type ReactNode } from "react";
import { useEarlierRun } from "@/components/api/changes";
import { TextDiff } from "@/components/diff/text-diff";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Loaded } from "@/components/ui/states";
import { stringifyJson } from "@/lib/kube/json";
import { mask } from "@/lib/kube/masking";
import type { ChangeView, Run } from "@/lib/wire/changes";
import { openStatuses, versionOf } from "@/lib/workflow/change";
import { differencesBetween, runActedOn } from "./versions";

const mostRemembered = 200;
const firstShown = 10;

type Read = [changeId: string, run: number][];

/** A browser may refuse its storage. What the person did in the timeline then still counts. */
function readBy(personId: string): Read {
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(`read ${personId}`) ?? "[]");
    return Array.isArray(stored) ? stored.filter(Array.isArray).map(([id, run]) => [String(id), Number(run)]) : [];
  } catch {
    return [];
  }
}

function remember(personId: string, changeId: string, run: number): void {
  const read = [[changeId, run], ...readBy(personId).filter(([id]) => id !== changeId)];
  try {
    localStorage.setItem(`read ${personId}`, JSON.stringify(read.slice(0, mostRemembered)));
  } catch {
    // As above.
  }
}

/** The last run that this person acted on, or viewed in this browser. Opening an amended one does not yet count. */
function useRunRead(change: ChangeView): [run: number, markRead: () => void] {
  const { id, runs, timeline } = change;
  const me = useMe().id;
  const acted = runActedOn(timeline, me);
  const [viewed, setViewed] = useState(() => new Map(readBy(me)).get(id) ?? acted ?? runs.length);
  const run = Math.min(Math.max(viewed, acted ?? 1), runs.length);
  useEffect(() => remember(me, id, run), [me, id, run]);
  return [run, () => setViewed(runs.length)];
}

/** Tells a returning reader what an amendment has changed. */
export function SinceYouRead({ change }: { change: ChangeView }): ReactNode {
  const [run, markRead] = useRunRead(change);
  const amenders = new Set(change.amendments.filter((one) => one.run > run).map(({ by }) => by.name));
  if (amenders.size === 0 || !openStatuses.includes(change.status)) return null;
  return (
    <Section
      title="Amended since you read it"
      lead={`By ${[...amenders].join(", ")}. This is what differs from run ${run}, and the whole plan follows.`}
      aside={
        <Button size="small" onClick={markRead}>
          Mark as read
        </Button>
      }
    >
      <VersionComparison change={change} run={run} />
    </Section>
  );
}

export function isOfEarlierVersion(change: ChangeView, run: number): boolean {
  return run < versionOf(change, change.runs.length);
}

export function VersionComparison({ change, run }: { change: ChangeView; run: number }): ReactNode {
  return (
    <Loaded query={useEarlierRun(change.id, run)} what="the earlier version">
      {(earlier) => <Differences earlier={earlier} change={change} />}
    </Loaded>
  );
}

function Differences({ earlier, change }: { earlier: Run; change: ChangeView }): ReactNode {
  const [all, setAll] = useState(false);
  const differences = useMemo(() => {
    const { number, reason, intent, plan } = earlier;
    if (!intent || !plan) throw new Error("A run that is asked for by its number has its plan.");
    const run = change.amendments.find((one) => one.run > number)?.timingBefore ?? change.run;
    return differencesBetween({ reason, run, intent, plan }, change);
  }, [earlier, change]);
  const { intent, plan } = change;
  const hidesValues = useMemo(() => stringifyJson([intent, plan.steps]).includes(mask), [intent, plan]);
  return (
    <div className="space-y-2">
      {differences.length === 0 && <p>Nothing that is shown of the plan, the request or the reason differs.</p>}
      {(all ? differences : differences.slice(0, firstShown)).map(({ key, label, before, after }) => (
        <Card key={key}>
          <p className="border-b bg-sunken px-3 py-1.5 font-medium wrap-anywhere">{label}</p>
          <TextDiff label={`What differs in ${label}`} before={before} after={after} layout="unified" />
        </Card>
      ))}
      {!all && differences.length > firstShown && (
        <Button onClick={() => setAll(true)}>Show {count(differences.length - firstShown, "more difference")}</Button>
      )}
      {hidesValues && <p className="text-xs text-muted">Hidden values are not compared, and may differ too.</p>}
    </div>
  );
}
