import { useState, type ReactNode } from "react";
import type { SharedStep } from "@/components/plans/stage-groups";
import { describeStep } from "@/components/plans/step-words";
import { StateIcon } from "@/components/ui/badge";
import { Input } from "@/components/ui/inputs";
import { LongList } from "@/components/ui/long-list";
import { describeTarget } from "@/lib/kube/target";
import { lookOfStep } from "./effects";

const fewestToSearch = 12;

/** Only a search finds those that are `folded`. */
type Props = {
  steps: SharedStep[];
  folded: SharedStep[];
  chosen: string | undefined;
  onChoose: (step: SharedStep) => void;
};

/** Searching narrows this list only. The diff beside it always holds every edit, so none is approved unseen. */
export function ObjectList({ steps, folded, chosen, onChoose }: Props): ReactNode {
  const [search, setSearch] = useState("");
  const found = (search === "" ? steps : [...steps, ...folded]).filter(({ target }) =>
    describeTarget(target).toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <div role="group" aria-label="Objects" className="space-y-2">
      {(steps.length + folded.length >= fewestToSearch || search !== "") && (
        <Input
          type="search"
          aria-label="Find an object"
          placeholder="Find an object"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {/* Half a row shows that there are more. */}
      <div className="max-h-[70vh] overflow-y-auto @max-3xl:max-h-50 @max-3xl:*:max-h-50">
        <LongList label="Matching objects" items={found} rowHeight={44}>
          {(step) => (
            <button
              type="button"
              aria-label={`${lookOfStep(step).label} ${describeStep(step)}`}
              aria-current={step.id === chosen || undefined}
              title={describeTarget(step.target)}
              onClick={() => onChoose(step)}
              className="flex h-11 w-full items-center gap-2 rounded-md px-2 text-left -outline-offset-2 hover:bg-hover aria-[current]:bg-hover"
            >
              <StateIcon look={lookOfStep(step)} />
              <span className="min-w-0 *:block *:truncate">
                <span>{step.target.name}</span>
                <span className="text-xs text-muted">
                  {[
                    step.target.kind,
                    step.hook?.event,
                    step.sites?.map(({ cluster }) => cluster).join(", "),
                    step.target.namespace,
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </span>
            </button>
          )}
        </LongList>
        {found.length === 0 && search !== "" && <p className="px-2 py-1 text-muted">No object matches.</p>}
      </div>
    </div>
  );
}
