import type { ReactNode } from "react";
import { useChainState } from "@/components/api/audit";
import { Button } from "@/components/ui/button";
import { count } from "@/components/ui/count";
import { Notice } from "@/components/ui/notice";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";

export function Chain(): ReactNode {
  const query = useChainState();
  const verify = (
    <Button size="small" busy={query.isFetching} onClick={() => query.refetch()}>
      {query.isPending ? "Verify" : "Verify again"}
    </Button>
  );
  if (query.isPending) {
    return (
      <Notice tone="neutral" action={verify}>
        The entries form a hash chain. Verifying it shows whether one was edited, or removed from among the others.
      </Notice>
    );
  }
  return (
    <Loaded query={query} what="the state of the hash chain" rows={1}>
      {(chain) =>
        chain.intact ? (
          <Notice tone="good" title="The hash chain is intact" action={verify}>
            <p className="text-xs text-muted">
              {count(chain.entries, "entry", "entries")} verified{" "}
              <Time at={new Date(query.dataUpdatedAt).toISOString()} />
              {chain.head && (
                <>
                  {" "}
                  · head <code className="select-all">{chain.head}</code>
                </>
              )}
            </p>
            <p className="text-xs text-muted">
              A chain cannot show that its end was cut off. Keep the head elsewhere, and check for it later with{" "}
              <code>countersign audit verify --head</code>.
            </p>
          </Notice>
        ) : (
          <Notice tone="bad" title={`The hash chain is broken at entry ${chain.brokenAt}`} action={verify}>
            {chain.why}
          </Notice>
        )
      }
    </Loaded>
  );
}
