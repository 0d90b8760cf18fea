import { Scaling } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { useObject } from "@/components/api/objects";
import { TextField } from "@/components/requests/fields/text-field";
import { wholeNumberIn } from "@/components/requests/fields/whole-number";
import { useWorkloadTarget, WorkloadFields } from "@/components/requests/fields/workload-fields";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { count } from "@/components/ui/count";
import { numberAt } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/resource";

function isScalable({ namespaced, subresources }: ApiResource): boolean {
  return namespaced && subresources.includes("scale");
}

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { collection, name } = useWorkloadTarget(draft);
  const scalable = collection.resource !== undefined && isScalable(collection.resource);
  const { data: scale } = useObject(collection, scalable ? name : "", "scale");
  // A Scale leaves out a count of zero.
  const current = scale && (numberAt(scale, "spec", "replicas") ?? 0);
  const { suggest } = draft;
  useEffect(() => suggest("replicas", current?.toString()), [suggest, current]);

  return (
    <>
      <WorkloadFields draft={draft} accepts={isScalable} />
      <TextField
        draft={draft}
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
  toIntent: ({ namespace, kind, name, replicas }) => ({ namespace, kind, name, replicas: wholeNumberIn(replicas) }),
  fits: isScalable,
};
