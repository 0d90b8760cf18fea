import { Scaling } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { TextField } from "@/components/requests/fields/text-field";
import { seenIn, useEditedObject } from "@/components/requests/fields/use-edited-object";
import { wholeNumberIn } from "@/components/requests/fields/whole-number";
import { WorkloadFields } from "@/components/requests/fields/workload-fields";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { count } from "@/components/ui/count";
import { numberAt, type JsonObject } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/resource";

function isScalable({ namespaced, subresources }: ApiResource): boolean {
  return namespaced && subresources.includes("scale");
}

/** A Scale leaves out a count of zero. */
const replicasOf = (scale: JsonObject): number => numberAt(scale, "spec", "replicas") ?? 0;

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { live, editing } = useEditedObject(draft, "scale");
  const current = live && replicasOf(live);
  const { suggest } = draft;
  useEffect(() => suggest("replicas", current?.toString()), [suggest, current]);

  return (
    <>
      <WorkloadFields draft={draft} accepts={isScalable} />
      <TextField
        draft={editing}
        field="replicas"
        label="Replicas"
        inputMode="numeric"
        hint={current === undefined ? undefined : `It has ${count(current, "replica")} now.`}
        className="w-28"
      />
    </>
  );
}

export const scale: RequestForm = {
  label: "Scale",
  description: "Change how many replicas a workload runs.",
  icon: Scaling,
  subject: "workload",
  Fields,
  toIntent(values) {
    const { namespace, kind, name, replicas } = values;
    const seen = seenIn(values);
    const base = seen && { spec: { replicas: replicasOf(seen) } };
    return { namespace, kind, name, replicas: wholeNumberIn(replicas), base };
  },
  fits: isScalable,
};
