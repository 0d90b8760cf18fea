import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { ConsentField, ticked } from "@/components/requests/fields/consent-field";
import { NameField } from "@/components/requests/fields/name-field";
import { NamespaceField } from "@/components/requests/fields/namespace-field";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { isTerminating } from "@/lib/kube/metadata";

function Fields({ draft }: { draft: Draft }): ReactNode {
  return (
    <>
      <NamespaceField draft={draft} />
      <NameField draft={draft} label="Pod" kind="pods" />
      <ConsentField
        draft={draft}
        field="force"
        label="Force"
        hint="Delete it even if a disruption budget refuses the eviction."
      />
    </>
  );
}

export const deletePod: RequestForm = {
  label: "Delete Pod",
  description: "Evict one Pod. Its controller, if it has one, starts another.",
  icon: Trash2,
  subject: "pod",
  Fields,
  toIntent: ({ namespace, name, force }) => ({ namespace, name, force: ticked(force) }),
  fits: ({ group, kind }, pod) => group === "" && kind === "Pod" && !isTerminating(pod),
};
