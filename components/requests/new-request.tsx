"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { Page } from "@/components/ui/page";
import { IfRequester } from "./if-requester";
import { isIntentType } from "./registry";
import { RequestEditor } from "./request-editor";

export function NewRequest(): ReactNode {
  const params = useSearchParams();
  // Only the target comes from the address. A link must not be able to tick "Force" for whoever opens it.
  const target = ["namespace", "kind", "name"].flatMap((key) => (params.has(key) ? [[key, params.get(key)]] : []));
  const type = params.get("type") ?? "";

  return (
    <Page title="New request">
      <IfRequester>
        {(clusters, first) => (
          <RequestEditor
            clusters={clusters}
            start={{
              type: isIntentType(type) ? type : "scale",
              cluster: params.get("cluster") || first,
              values: Object.fromEntries(target),
            }}
          />
        )}
      </IfRequester>
    </Page>
  );
}
