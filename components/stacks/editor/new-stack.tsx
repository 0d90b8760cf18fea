"use client";

import type { ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { Page } from "@/components/ui/page";
import { useUrlState } from "@/components/ui/use-url-state";
import { StackEditor } from "./stack-editor";

export function NewStack(): ReactNode {
  const named = useUrlState().pick("cluster", "namespace", "stack");
  return (
    <Page title="Apply manifests">
      <IfRequester>
        {(clusters, cluster) => <StackEditor clusters={clusters} start={{ cluster, ...named }} />}
      </IfRequester>
    </Page>
  );
}
