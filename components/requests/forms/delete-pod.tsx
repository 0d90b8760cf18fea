import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { NameField } from "@/components/requests/fields/name-field";
import { NamespaceField } from "@/components/requests/fields/namespace-field";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { Choice } from "@/components/ui/inputs";
import { isTerminating } from "@/lib/kube/metadata";

function Fields({ draft }: { draft: Draft }): ReactNode {
  return (
    <>
      <NamespaceField draft={draft} />
      <NameField draft={draft} label="Pod" kind="pods" />
      <Choice
        type="checkbox"
        label="Force"
        hint="Delete it even if a disruption budget refuses the eviction."
        checked={draft.values.force === "true"}
        onChange={(event) => draft.set("force", String(event.target.checked))}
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
  toIntent: ({ namespace, name, force }) => ({ namespace, name, ...(force === "true" ? { force: true } : {}) }),
  fits: ({ group, kind }, pod) => group === "" && kind === "Pod" && !isTerminating(pod),
};
