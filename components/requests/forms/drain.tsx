import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { ConsentField, ticked } from "@/components/requests/fields/consent-field";
import { NameField } from "@/components/requests/fields/name-field";
import type { Draft, RequestForm } from "@/components/requests/request-form";

function Fields({ draft }: { draft: Draft }): ReactNode {
  return (
    <>
      <NameField draft={draft} label="Node" kind="nodes" />
      <ConsentField
        draft={draft}
        field="deleteEmptyDirData"
        label="Delete emptyDir data"
        hint="Also evict Pods that keep data on the node. That data is lost."
      />
      <ConsentField
        draft={draft}
        field="force"
        label="Force"
        hint="Also evict Pods with no controller. They do not come back."
      />
    </>
  );
}

export const drain: RequestForm = {
  label: "Drain",
  description: "Cordon a node and evict its Pods, as fast as their disruption budgets allow.",
  icon: LogOut,
  subject: "node",
  wholeCluster: true,
  Fields,
  toIntent: ({ name, deleteEmptyDirData, force }) => ({
    name,
    deleteEmptyDirData: ticked(deleteEmptyDirData),
    force: ticked(force),
  }),
  fits: ({ group, kind }) => group === "" && kind === "Node",
};
