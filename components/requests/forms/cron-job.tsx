import { Pause, Play, Zap } from "lucide-react";
import { NameField } from "@/components/requests/fields/name-field";
import { NamespaceField } from "@/components/requests/fields/namespace-field";
import type { RequestForm } from "@/components/requests/request-form";
import { dig, type JsonObject } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/resource";

const isCronJob = ({ group, kind }: ApiResource): boolean => group === "batch" && kind === "CronJob";
const isSuspended = (cronJob: JsonObject): boolean => dig(cronJob, "spec", "suspend") === true;

const shared: Pick<RequestForm, "subject" | "Fields" | "toIntent"> = {
  subject: "cronJob",
  Fields: ({ draft }) => (
    <>
      <NamespaceField draft={draft} />
      <NameField draft={draft} label="CronJob" kind="cronjobs.batch" />
    </>
  ),
  toIntent: ({ namespace, name }) => ({ namespace, name }),
};

export const runNow: RequestForm = {
  ...shared,
  label: "Run now",
  description: "Start one Job from a CronJob, outside its schedule.",
  icon: Zap,
  fits: isCronJob,
};

export const suspend: RequestForm = {
  ...shared,
  label: "Suspend",
  description: "Stop a CronJob from starting Jobs. Those that have started go on.",
  icon: Pause,
  fits: (resource, object) => isCronJob(resource) && !isSuspended(object),
};

export const resume: RequestForm = {
  ...shared,
  label: "Resume",
  description: "Let a CronJob start Jobs again. A run that it missed may start at once.",
  icon: Play,
  fits: (resource, object) => isCronJob(resource) && isSuspended(object),
};
