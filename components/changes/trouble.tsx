import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import type { ChangeView } from "@/lib/wire/changes";
import { Cause } from "./cause";
import { RevertOffer } from "./revert-offer";

/** What went wrong belongs at the top of the page, and not only at the end of the timeline. */
export function Trouble({ change }: { change: ChangeView }): ReactNode {
  const { status, statusDetail, health, healthDetail, healthFinal } = change;
  return (
    <>
      {status === "running" && statusDetail && (
        <Notice tone="accent" title="The run is waiting">
          {statusDetail}
        </Notice>
      )}
      {status === "failed" && (
        <Notice tone="bad" title="The run stopped">
          {statusDetail} The timeline shows which steps were written.
        </Notice>
      )}
      {health === "degraded" && (
        <Notice tone="bad" title={`The change was written, but its rollout ${healthFinal ? "was" : "is"} not healthy`}>
          {healthDetail}
        </Notice>
      )}
      {health === "reverted" && (
        <Notice tone="warn" title="The change was written, and something else in the cluster overwrote it">
          {healthDetail}
        </Notice>
      )}
      {health === "unknown" && (
        <Notice tone="neutral" title="The change was written, and nothing shows whether it works">
          {healthDetail}
        </Notice>
      )}
      {health === "superseded" && (
        <Notice tone="neutral" title="The change was written, and a later one overtook it">
          {healthDetail}
        </Notice>
      )}
      <RevertOffer change={change} />
      <Cause change={change} />
    </>
  );
}
