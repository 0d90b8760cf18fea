import { FlaskConical, LoaderCircle } from "lucide-react";
import { useState, type ReactNode } from "react";
import { diffViews, useDiffView } from "@/components/diff/use-diff-view";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Notice } from "@/components/ui/notice";
import { Segmented } from "@/components/ui/segmented";
import { Empty, Loading } from "@/components/ui/states";
import type { MutationResult } from "@/lib/wire/mutations";
import { ResultCard, type ResultView } from "./result-card";
import type { Outcome } from "./use-trial";

const views: { value: ResultView; label: string }[] = [...diffViews, { value: "patch", label: "JSON Patch" }];
const shownAtOnce = 10;

export function describeResults(results: MutationResult[]): string {
  const changed = results.filter(({ patch }) => patch.length > 0).length;
  const failed = results.filter(({ error }) => error).length;
  return `${count(results.length, "object")}: ${changed} changed${failed > 0 ? `, ${failed} failed` : ""}`;
}

export function Results({ outcome }: { outcome: Outcome }): ReactNode {
  const [usual] = useDiffView();
  const [view, setView] = useState<ResultView>(usual);
  return (
    <Section
      title="Result"
      aside={
        <div className="flex items-center gap-2">
          {outcome.updating && <LoaderCircle className="size-3.5 animate-spin text-muted" />}
          <Segmented label="Result: view" value={view} options={views} onChange={setView} />
        </div>
      }
    >
      <Content outcome={outcome} view={view} />
    </Section>
  );
}

function Content({ outcome, view }: { outcome: Outcome; view: ResultView }): ReactNode {
  const { waiting, results, error, findings, updating, retry } = outcome;
  const [shown, setShown] = useState(shownAtOnce);
  if (error) {
    const again = findings.length === 0 && (
      <Button size="small" onClick={retry}>
        Try again
      </Button>
    );
    return (
      <Notice tone="bad" title="There is no result" action={again}>
        {error.message}
      </Notice>
    );
  }
  if (waiting || results?.length === 0) {
    return (
      <Empty icon={FlaskConical} title="The result appears here">
        {waiting ?? "The text has no object in it."}
      </Empty>
    );
  }
  if (!results) return <Loading what="the result" />;
  return (
    <div aria-busy={updating} className="space-y-3 transition-opacity aria-busy:opacity-60">
      {results.slice(0, shown).map((result, index) => (
        <ResultCard key={index} result={result} view={view} />
      ))}
      {results.length > shown && (
        <Button size="small" onClick={() => setShown(shown + shownAtOnce)}>
          Show more ({count(results.length - shown, "object")} left)
        </Button>
      )}
    </div>
  );
}
