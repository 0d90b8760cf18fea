"use client";

import { Layers, Plus, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useVersions } from "@/components/api/stacks";
import { useMe } from "@/components/shell/me";
import { ButtonLink } from "@/components/ui/button";
import { FilterInput } from "@/components/ui/filter-input";
import { FilterSelect } from "@/components/ui/filter-select";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { stackName } from "@/lib/intents/stack";
import type { Instance } from "@/lib/wire/versions";
import { versionLines } from "./version-lines";
import { VersionTable } from "./version-table";

const states: { value: string; label: string; fits: (instance: Instance) => boolean }[] = [
  { value: "behind", label: "Behind", fits: ({ comparison }) => comparison?.state === "behind" },
  { value: "differs", label: "Differs", fits: ({ comparison }) => comparison?.state === "differs" },
  { value: "drifted", label: "Drifted", fits: ({ drift }) => drift?.state === "drifted" },
  { value: "degraded", label: "Degraded", fits: ({ health }) => health === "degraded" },
];

export function VersionsScreen(): ReactNode {
  const url = useUrlState();
  const versions = useVersions();
  const mayRequest = useMe().grants.some(({ role }) => role !== "viewer");
  const search = url.get("q").trim().toLowerCase();
  const state = states.find(({ value }) => value === url.get("state"));
  const isFound = (instance: Instance): boolean =>
    [stackName(instance), ...versionLines(instance)].some((text) => text.toLowerCase().includes(search));
  const apply = mayRequest && (
    <ButtonLink href="/stacks/new" variant="primary">
      <Plus /> Apply manifests
    </ButtonLink>
  );

  return (
    <Page title="What runs where">
      <div role="search" className="flex flex-wrap gap-2">
        <FilterInput label="Search stacks and versions" value={url.get("q")} onChange={(q) => url.set({ q })} />
        <FilterSelect
          label="State"
          any="Any state"
          value={state?.value ?? ""}
          options={states}
          onChange={(chosen) => url.set({ state: chosen })}
        />
      </div>
      <Loaded query={versions} what="the versions">
        {({ columns, items }) => {
          const rows = items.filter(
            ({ instances }) => instances.some(isFound) && (!state || instances.some(state.fits)),
          );
          if (rows.length > 0) return <VersionTable columns={columns} rows={rows} />;
          return items.length > 0 ? (
            <Empty
              icon={SearchX}
              title="No stack matches these filters"
              action={<ButtonLink href="/versions">Clear the filters</ButtonLink>}
            />
          ) : (
            <Empty icon={Layers} title="There are no stacks yet" action={apply}>
              Once a stack has been applied, this page shows its version in each environment.
            </Empty>
          );
        }}
      </Loaded>
    </Page>
  );
}
