import type { ReactNode } from "react";
import { statusLooks } from "@/components/changes/status";
import { FilterInput } from "@/components/ui/filter-input";
import { FilterSelect } from "@/components/ui/filter-select";
import { useUrlState } from "@/components/ui/use-url-state";
import { openStatuses, statuses } from "@/lib/workflow/change";
import { PlaceFilters } from "./place-filters";

const statusOptions = [
  { value: openStatuses.join(), label: "Open" },
  ...statuses.map((value) => ({ value, label: statusLooks[value].label })),
];

export function InboxFilters({ withStatus }: { withStatus: boolean }): ReactNode {
  const url = useUrlState();
  // Whoever types a number wants that change, whichever view is open.
  const search = (q: string): void => url.set(/^\s*#\d+\s*$/.test(q) ? { q, view: "all" } : { q });
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <FilterInput label="Search changes" value={url.get("q")} onChange={search} />
      {withStatus && (
        <FilterSelect
          label="Status"
          any="Any status"
          value={url.get("status")}
          options={statusOptions}
          onChange={(status) => url.set({ status })}
        />
      )}
      <PlaceFilters />
    </div>
  );
}
