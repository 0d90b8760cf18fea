import { RotateCw } from "lucide-react";
import { WorkloadFields } from "@/components/requests/fields/workload-fields";
import type { RequestForm } from "@/components/requests/request-form";
import type { ApiResource } from "@/lib/kube/resource";

// Discovery does not say which kinds roll their Pods. This only chooses what to suggest: the server decides.
export function rollsItsPods({ group, kind }: ApiResource): boolean {
  return group === "apps" && ["Deployment", "StatefulSet", "DaemonSet"].includes(kind);
}

export const restart: RequestForm = {
  label: "Restart",
  description: "Replace a workload's Pods by a rolling update.",
  icon: RotateCw,
  subject: "workload",
  Fields: ({ draft }) => <WorkloadFields draft={draft} accepts={rollsItsPods} />,
  toIntent: ({ namespace, kind, name }) => ({ namespace, kind, name }),
  fits: rollsItsPods,
};
