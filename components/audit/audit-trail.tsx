"use client";

import { Download, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useAuditEntries } from "@/components/api/audit";
import { apiUrl } from "@/components/api/request";
import { buttonClasses, ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { Empty, Loaded, LoadMore } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { AuditEntry } from "./audit-entry";
import { AuditFilters } from "./audit-filters";
import { Chain } from "./chain";

/** The address holds days, as the reader's clock has them. The API takes instants. */
function instant(day: string, time: string): string | undefined {
  const date = new Date(`${day}T${time}`);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function AuditTrail(): ReactNode {
  const url = useUrlState();
  const filters = {
    change: url.get("change"),
    action: url.get("action"),
    actor: url.get("actor").trim(),
    from: instant(url.get("from"), "00:00:00"),
    to: instant(url.get("to"), "23:59:59.999"),
  };
  const entries = useAuditEntries(filters);

  return (
    <Page
      title="Audit"
      aside={
        <a href={apiUrl("/audit/export", filters)} download className={buttonClasses()}>
          <Download /> Export JSON Lines
        </a>
      }
    >
      <Chain />
      <AuditFilters changeNumber={entries.isPlaceholderData ? undefined : entries.data?.[0]?.change?.number} />
      <Loaded query={entries} what="the audit trail" rows={6}>
        {(items) =>
          items.length > 0 ? (
            <ol
              aria-label="Audit entries"
              aria-busy={entries.isPlaceholderData}
              className="divide-y overflow-clip rounded-lg border aria-busy:opacity-60"
            >
              {items.map((entry) => (
                <AuditEntry key={entry.seq} entry={entry} />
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
