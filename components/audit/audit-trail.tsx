"use client";

import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useAuditEntries } from "@/components/api/audit";
import { hasCode } from "@/components/api/request";
import { ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { Empty, Loaded, LoadMore } from "@/components/ui/states";
import { useHydrated } from "@/components/ui/use-hydrated";
import { useUrlState } from "@/components/ui/use-url-state";
import { AuditEntry } from "./audit-entry";
import { AuditFilters } from "./audit-filters";
import { Chain } from "./chain";
import { Exports } from "./exports";

export function AuditTrail(): ReactNode {
  const url = useUrlState();
  // The server, which renders the page first, does not know where the reader is.
  const timeZone = useHydrated() ? Intl.DateTimeFormat().resolvedOptions().timeZone : "UTC";
  const filters = {
    change: url.get("change"),
    cluster: url.get("cluster"),
    namespace: url.get("namespace"),
    action: url.get("action"),
    actor: url.get("actor").trim(),
    from: url.get("from"),
    to: url.get("to"),
    timeZone,
  };
  const entries = useAuditEntries(filters);

  return (
    <Page title="Audit" aside={<Exports filters={filters} refused={hasCode(entries.error, "invalid-input")} />}>
      <Chain />
      <AuditFilters
        timeZone={timeZone}
        changeNumber={entries.isPlaceholderData ? undefined : entries.data?.[0]?.change?.number}
      />
      <Loaded query={entries} what="the audit trail" rows={6}>
        {(items) =>
          items.length > 0 ? (
            <ol
              aria-label="Audit entries"
              aria-busy={entries.isPlaceholderData}
              className="divide-y overflow-clip rounded-lg border aria-busy:opacity-60"
            >
              {items.map((entry) => (
                <AuditEntry key={entry.seq} entry={entry} onActor={(actor) => url.set({ actor })} />
              ))}
            </ol>
          ) : (
            <Empty
              icon={SearchX}
              title="No entry matches"
              action={<ButtonLink href="/audit">Clear the filters</ButtonLink>}
            >
              The trail shows the changes that you may see, and what you did yourself.
            </Empty>
          )
        }
      </Loaded>
      <LoadMore query={entries} />
    </Page>
  );
}
