"use client";

import type { ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { Reopened } from "@/components/requests/reopen";
import { Page } from "@/components/ui/page";
import { useUrlState } from "@/components/ui/use-url-state";
import { EditChange } from "./edit-stack";
import { StackEditor } from "./stack-editor";

export function NewStack(): ReactNode {
  const named = useUrlState().pick("cluster", "namespace", "stack");
  return (
    <Page title="Apply manifests">
      <IfRequester>
        {(clusters, cluster) => (
          <Reopened>
            {(change) =>
              change ? (
                <EditChange change={change} clusters={clusters} />
              ) : (
                <StackEditor clusters={clusters} start={{ cluster, ...named }} />
              )
            }
          </Reopened>
        )}
      </IfRequester>
    </Page>
  );
}
