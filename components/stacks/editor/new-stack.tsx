"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { Page } from "@/components/ui/page";
import { StackEditor } from "./stack-editor";

export function NewStack(): ReactNode {
  const params = useSearchParams();
  const named = ["cluster", "namespace", "stack"].flatMap((key) => (params.get(key) ? [[key, params.get(key)]] : []));
  return (
    <Page title="Apply manifests">
      <IfRequester>
        {(clusters, cluster) => <StackEditor clusters={clusters} start={{ cluster, ...Object.fromEntries(named) }} />}
      </IfRequester>
    </Page>
  );
}
