import { ChevronRight, RotateCw } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Sites } from "@/components/plans/sites";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { LongList } from "@/components/ui/long-list";
import { describeTarget } from "@/lib/kube/target";
import type { StepView } from "@/lib/wire/plans";
import { FieldName, FieldValues } from "./field-row";
import { describeAway, nameOfEdit, type Folding, type RepeatedEdit } from "./folding";

type Props = { folding: Folding; onChoose: (step: StepView) => void };

export function RepeatedEdits({ folding, onChoose }: Props): ReactNode {
  // Kept here, because a row that scrolls out of view is unmounted.
  const [opened, setOpened] = useState<string[]>([]);
  function row(edit: RepeatedEdit): ReactNode {
    const { key, field, restart, sites, steps } = edit;
    const open = opened.includes(key);
    return (
      <div role="group" aria-label={nameOfEdit(edit)} className="border-t">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2">
          <FieldName field={{ ...field, path: nameOfEdit(edit) }} />
          <FieldValues field={field} />
          <div className="ml-auto flex flex-wrap items-center gap-2">
            {sites && (
              <p>
                <Sites sites={sites} />
              </p>
            )}
            {restart && (
              <Badge tone="warn" icon={RotateCw}>
                It {restart}
              </Badge>
            )}
            <button
              type="button"
              aria-expanded={open}
              onClick={() => setOpened(open ? opened.filter((other) => other !== key) : [...opened, key])}
              className="tap link flex items-center gap-1 text-xs/5 whitespace-nowrap"
            >
              on {count(steps.length, "object")}
              <ChevronRight className={open ? "size-3.5 rotate-90" : "size-3.5"} />
            </button>
          </div>
        </div>
        {open && (
          <div className="pb-1.5">
            <LongList label={`Objects with ${nameOfEdit(edit)}`} items={steps} rowHeight={28}>
              {(step) => (
                <button
                  type="button"
                  onClick={() => onChoose(step)}
                  className="pointer-coarse:min-h-10 flex w-full items-center justify-between gap-3 py-1 pr-3 pl-7 text-left text-xs/5 -outline-offset-2 hover:bg-hover"
                >
                  <span className="min-w-0 wrap-anywhere">{describeTarget(step.target)}</span>
                  {!!folding.own.get(step)?.length && <span className="shrink-0 text-muted">has other edits</span>}
                </button>
              )}
            </LongList>
          </div>
        )}
      </div>
    );
  }
  return (
    <Card role="group" aria-label="Repeated edits" className="mb-3">
      <div className="flex min-h-10 flex-wrap items-center gap-x-3 bg-sunken px-3 py-2">
        <h3 className="font-medium">Repeated edits</h3>
        <p className="text-muted">{describeAway(folding)}</p>
      </div>
      <LongList label="Each repeated edit" items={folding.edits} rowHeight={41}>
        {row}
      </LongList>
    </Card>
  );
}
