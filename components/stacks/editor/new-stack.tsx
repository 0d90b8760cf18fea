"use client";

import type { ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { Page } from "@/components/ui/page";
import { useUrlState } from "@/components/ui/use-url-state";
import { StackEditor } from "./stack-editor";

export function NewStack(): ReactNode {
  const url = useUrlState();
  const named = url.pick("cluster", "namespace", "stack");
  const startChart = url.get("source") === "chart" ? { values: "" } : undefined;
  return (
    <Page title={startChart ? "Install a chart" : "Apply manifests"}>
      <IfRequester>
        {(clusters, cluster) => (
          <StackEditor clusters={clusters} start={{ cluster, ...named }} startChart={startChart} />
        )}
      </IfRequester>
    </Page>
  );
}
