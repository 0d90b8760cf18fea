import { ChevronRight, Clock, Equal, Plus, RefreshCw, ShipWheel, TriangleAlert } from "lucide-react";
import { memo, useMemo, useState, type ReactNode } from "react";
import { FieldRow } from "@/components/diff/field-row";
import { TextDiff } from "@/components/diff/text-diff";
import { numberedLines, YamlLine } from "@/components/diff/yaml-line";
import { StateBadge, type Look } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { LongList } from "@/components/ui/long-list";
import type { ChartView } from "@/lib/plan/chart";
import {
  describeApp,
  describeOrigin,
  describeValuesFiles,
  describeVersions,
  generatedByOutcome,
  layersOf,
  noValues,
  remarkOn,
  sameValues,
  valueChanges,
  type Outcome,
} from "./chart-words";

const outcomeLooks: Record<Outcome, Omit<Look, "label">> = {
  renewed: { tone: "warn", icon: RefreshCw },
  derived: { tone: "accent", icon: Clock },
  new: { tone: "good", icon: Plus },
  kept: { tone: "neutral", icon: Equal },
};

/** What leads the review of a chart: which one, what it is given, and what it makes up. */
export const ChartReview = memo(function ChartReview({ chart }: { chart: ChartView }): ReactNode {
  const [app, remark, generated] = [describeApp(chart), remarkOn(chart), generatedByOutcome(chart)];
  return (
    <Card role="group" aria-label="Chart" className="@container">
      <div className="flex gap-2 bg-sunken px-3 py-2.5">
        <ShipWheel className="mt-1 text-muted" />
        <div className="min-w-0 wrap-anywhere">
          <h2 className="text-base font-semibold">
            {describeVersions(chart)}
            {app && <span className="text-sm font-normal text-muted"> · {app}</span>}
          </h2>
          <p className="text-xs/5 text-muted">
            From {describeOrigin(chart)} · <code>{chart.digest}</code>
          </p>
          {remark && !remark.warns && <p className="text-xs/5 text-muted">{remark.text}</p>}
        </div>
      </div>
      {remark?.warns && (
        <p className="flex gap-2 border-t bg-warn-soft px-3 py-2">
          <TriangleAlert className="mt-0.5 text-warn" />
          <span className="min-w-0 wrap-anywhere">{remark.text}</span>
        </p>
      )}
      {chart.earlier ? <ChangedValues chart={chart} earlier={chart.earlier} /> : <FirstValues chart={chart} />}
      {generated.length > 0 && (
        <Part title="Generated values">
          <dl className="grid gap-x-3 gap-y-1.5 px-3 pb-2.5 @md:grid-cols-[auto_1fr]">
            {generated.map(({ outcome, label, lines }) => (
              <div key={outcome} className="contents">
                <dt>
                  <StateBadge look={{ ...outcomeLooks[outcome], label }} />
                </dt>
                <dd className="min-w-0 text-xs/5.5 wrap-anywhere">
                  <LongList label={label} items={lines} rowHeight={22}>
                    {(line) => <p>{line}</p>}
                  </LongList>
                </dd>
              </div>
            ))}
          </dl>
        </Part>
      )}
    </Card>
  );
});

type PartProps = { title: string; remarks?: (string | false | undefined)[]; aside?: ReactNode; children?: ReactNode };

function Part({ title, remarks = [], aside, children }: PartProps): ReactNode {
  return (
    <div role="group" aria-label={title} className="border-t">
      <div className="flex flex-wrap items-baseline gap-x-3 px-3 py-2">
        <h3 className="font-medium">{title}</h3>
        <p className="min-w-0 grow text-muted wrap-anywhere">{remarks.filter(Boolean).join(" ")}</p>
        {aside}
      </div>
      {children}
    </div>
  );
}

function LayerName({ path }: { path: string }): ReactNode {
  return <p className="bg-sunken px-3 py-1 font-mono text-xs/5 wrap-anywhere">{path || "The request's own values"}</p>;
}

/** They scroll in their own box, so that they cannot push the risk and the findings far down. */
function FirstValues({ chart }: { chart: ChartView }): ReactNode {
  const rows = useMemo(
    () =>
      layersOf(chart).flatMap(({ path, content }) => [
        ...(chart.valuesFiles.length > 0 ? [{ path }] : []),
        ...numberedLines(content),
      ]),
    [chart],
  );
  if (rows.length === 0) return <Part title="Values" remarks={[noValues]} />;
  return (
    <Part title="Values">
      <div tabIndex={0} className="max-h-64 overflow-y-auto border-t py-1.5 -outline-offset-2 *:max-h-60">
        <LongList label="Lines of the values" items={rows} rowHeight={20}>
          {(row) => ("path" in row ? <LayerName path={row.path} /> : <YamlLine line={row} />)}
        </LongList>
      </div>
    </Part>
  );
}

type ChangedProps = { chart: ChartView; earlier: NonNullable<ChartView["earlier"]> };

function ChangedValues({ chart, earlier }: ChangedProps): ReactNode {
  const fields = useMemo(() => valueChanges(chart, earlier), [chart, earlier]);
  const [asWritten, setAsWritten] = useState(false);
  const [was, now] = [layersOf(earlier), layersOf(chart)];
  const paths = [...new Set([...now, ...was].map(({ path }) => path))];
  if (paths.length === 0) return <Part title="Values" remarks={[noValues]} />;
  return (
    <Part
      title="Values"
      remarks={[fields.length === 0 && sameValues, describeValuesFiles(chart)]}
      aside={
        <button
          type="button"
          aria-expanded={asWritten}
          onClick={() => setAsWritten(!asWritten)}
          className="tap link flex items-center gap-1 self-center text-xs"
        >
          <ChevronRight className={asWritten ? "size-3.5 rotate-90" : "size-3.5"} /> As written
        </button>
      }
    >
      <LongList label="Changed values" items={fields} rowHeight={41}>
        {(field) => <FieldRow field={field} />}
      </LongList>
      {asWritten &&
        paths.map((path) => {
          const [before, after] = [was, now].map((layers) => layers.find((layer) => layer.path === path)?.content);
          return (
            <div key={path} className="border-t">
              <LayerName path={path} />
              <TextDiff label={`Lines of ${path || "the values"}`} before={before} after={after} layout="unified" />
            </div>
          );
        })}
    </Part>
  );
}

export function ChartNotes({ notes, title = "Notes" }: { notes: string; title?: string }): ReactNode {
  return (
    <Section title={title} lead="From the chart's authors.">
      <Card tabIndex={0} className="max-h-64 overflow-y-auto bg-sunken px-3 py-2">
        <pre className="font-mono text-xs/5 prose-text">{notes}</pre>
      </Card>
    </Section>
  );
}
