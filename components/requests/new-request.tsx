"use client";

import { Lock } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useClusters } from "@/components/api/clusters";
import { useMe } from "@/components/shell/me";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { grantsOn } from "@/lib/workflow/grants";
import { isIntentType } from "./registry";
import { RequestEditor } from "./request-editor";

export function NewRequest(): ReactNode {
  const me = useMe();
  const params = useSearchParams();
  const clusters = useClusters();
  // Only the target comes from the address. A link must not be able to tick "Force" for whoever opens it.
  const target = ["namespace", "kind", "name"].flatMap((key) => (params.has(key) ? [[key, params.get(key)]] : []));
  const type = params.get("type") ?? "";

  return (
    <Page title="New request">
      <Loaded query={clusters} what="the clusters">
        {(all) => {
          const names = all.map(({ name }) => name).filter((name) => grantsOn(me, "requester", name).length > 0);
          const [first] = names;
          if (first === undefined) {
            return (
              <Empty icon={Lock} title="You cannot make requests">
                That takes the requester role on a cluster. Ask an admin to add you to a group that has it.
              </Empty>
            );
          }
          return (
            <RequestEditor
              key={params.toString()}
              clusters={names}
              start={{
                type: isIntentType(type) ? type : "scale",
                cluster: params.get("cluster") || first,
                values: Object.fromEntries(target),
              }}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}
