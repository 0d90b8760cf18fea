import { ArrowUpRight, Equal, TriangleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import { FieldName } from "@/components/diff/field-row";
import { TextDiff } from "@/components/diff/text-diff";
import { StateBadge, type Look } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { LongList } from "@/components/ui/long-list";
import type { PromotionConflict, PromotionDifference, PromotionView } from "@/lib/plan/promotion";
import { describeBase, describeSettlement, describeSource, hiddenSource, sideText } from "./promotion-words";

const settlementLooks: Record<NonNullable<PromotionConflict["settled"]> | "open", Omit<Look, "label">> = {
  source: { tone: "warn", icon: ArrowUpRight },
  target: { tone: "neutral", icon: Equal },
  open: { tone: "bad", icon: TriangleAlert },
};

/** What a promotion's diff cannot show: how its conflicts were settled, and what it leaves as it is. */
export const PromotionReview = memo(function PromotionReview({ promotion }: { promotion: PromotionView }): ReactNode {
  const { base, kept, conflicts, hidesSource } = promotion;
  return (
    <Card role="group" aria-label="Promotion" className="@container">
      <div className="flex gap-2 bg-sunken px-3 py-2.5">
        <ArrowUpRight className="mt-1 text-muted" />
        <div className="min-w-0 wrap-anywhere">
          <h2 className="text-base font-semibold">From {describeSource(promotion)}</h2>
          <p className="text-xs/5 text-muted">
            {describeBase(promotion)} {hidesSource && hiddenSource}
          </p>
        </div>
      </div>
      {conflicts.length > 0 && (
        <Part title="Changed in both" remark="The requester chooses whose value counts.">
          <LongList label="Conflicts" items={conflicts} rowHeight={64}>
            {(conflict) => (
              <Row difference={conflict} hidesSource={hidesSource}>
                <StateBadge
                  look={{ ...settlementLooks[conflict.settled ?? "open"], label: describeSettlement(conflict) }}
                />
              </Row>
            )}
          </LongList>
        </Part>
      )}
      {(base || kept.length > 0) && (
        <Part
          title="Kept"
          remark={kept.length > 0 ? "Here the target stays as it is." : "No other difference remains."}
        >
          <div
            tabIndex={kept.length > 0 ? 0 : undefined}
            className="max-h-80 overflow-y-auto -outline-offset-2 *:max-h-80"
          >
            <LongList label="Kept differences" items={kept} rowHeight={64}>
              {(difference) => <Row difference={difference} hidesSource={hidesSource} />}
            </LongList>
          </div>
        </Part>
      )}
    </Card>
  );
});

function Part({ title, remark, children }: { title: string; remark: string; children: ReactNode }): ReactNode {
  return (
    <div role="group" aria-label={title} className="border-t">
      <div className="flex flex-wrap items-baseline gap-x-3 px-3 py-2">
        <h3 className="font-medium">{title}</h3>
        <p className="text-muted">{remark}</p>
      </div>
      {children}
    </div>
  );
}

type RowProps = { difference: PromotionDifference; hidesSource?: boolean; children?: ReactNode };

function Row({ difference, hidesSource, children }: RowProps): ReactNode {
  const { subject, path } = difference;
  const [source, target] = [sideText(difference.source, path), sideText(difference.target, path)];
  const isByLine = !hidesSource && source.includes("\n") && target.includes("\n");
  return (
    <div className="space-y-1 border-t px-3 py-2">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <span className="min-w-0 text-xs/5 font-medium wrap-anywhere">{subject}</span>
        <FieldName field={{ path }} />
        {children && <span className="ml-auto">{children}</span>}
      </div>
      {isByLine ? (
        <>
          <p className="text-xs text-muted">The source&apos;s lines are marked −, and the target&apos;s +.</p>
          <div className="overflow-clip rounded-md border">
            <TextDiff label={`Lines of ${subject} ${path}`} before={source} after={target} layout="unified" />
          </div>
        </>
      ) : (
        <dl className="grid gap-x-6 gap-y-1 text-xs/5 @md:grid-cols-2">
          <Side label="Target">{target}</Side>
          {!hidesSource && <Side label="Source">{source}</Side>}
        </dl>
      )}
    </div>
  );
}

function Side({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <div className="flex min-w-0 items-start gap-2">
      <dt className="w-11 shrink-0 text-muted">{label}</dt>
      <dd className="min-w-0 rounded bg-sunken px-1.5 font-mono prose-text">{children}</dd>
    </div>
  );
}
