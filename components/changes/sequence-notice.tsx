import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { ChangeView } from "@/lib/wire/changes";
import { soakOf } from "./stage-progress";

/** `statusDetail`, but with the end of a soak in the reader's own time. */
export function StatusDetail({ change }: { change: ChangeView }): ReactNode {
  const soak = soakOf(change);
  if (!soak) return change.statusDetail;
  return (
    <>
      {soak.stage} is healthy, and its soak ends <Time at={soak.until} />.{change.paused && " It then stays paused."}
    </>
  );
}

/** What a sequence waits for, or how it ended short of its last stage, where its stages do not say it themselves. */
export function SequenceNotice({ change }: { change: ChangeView }): ReactNode {
  const { status, statusDetail, paused, health } = change;
  if (status === "cancelled") {
    return (
      <Notice tone="neutral" title={health === "superseded" ? "A later change overtook it" : "It was cancelled"}>
        {statusDetail}
      </Notice>
    );
  }
  if (status !== "running") return null;
  if (paused) {
    return (
      <Notice tone="warn" title="It is paused">
        No further stage starts until someone resumes it. A stage that has started goes on, and so does its soak.
      </Notice>
    );
  }
  if (!statusDetail || soakOf(change)) return null;
  return (
    <Notice tone="accent" title="The run is waiting">
      {statusDetail}
    </Notice>
  );
}
