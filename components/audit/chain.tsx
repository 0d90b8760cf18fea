import type { ReactNode } from "react";
import { useChainState } from "@/components/api/audit";
import { Button } from "@/components/ui/button";
import { count } from "@/components/ui/count";
import { Notice } from "@/components/ui/notice";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";

export function Chain(): ReactNode {
  const query = useChainState();
  const again = (
    <Button size="small" busy={query.isFetching} onClick={() => query.refetch()}>
      Verify again
    </Button>
  );
  return (
    <Loaded query={query} what="the state of the hash chain" rows={1}>
      {(chain) =>
        chain.intact ? (
          <Notice tone="good" title="The hash chain is intact" action={again}>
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
          </Notice>
        ) : (
          <Notice tone="bad" title={`The hash chain is broken at entry ${chain.brokenAt}`} action={again}>
            {chain.why}
          </Notice>
        )
      }
    </Loaded>
  );
}
