import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { ChangeSummary, ChangeView } from "@/lib/wire/changes";
import type { Hold, Outlook } from "@/lib/workflow/outlook";

const thawOf = ({ until, followedUntil }: Hold): string => followedUntil ?? until;

/** In one sentence, for a pending or approved change. */
export function WhenItRuns({ change: { status, outlook = {} } }: { change: ChangeSummary }): ReactNode {
  const { obstacle, freeze, runsAt, waitsForExecute, missedItsTime } = outlook;
  const isPending = status === "pending";
  const runs = isPending ? "Once approved, it runs" : "It runs";
  if (obstacle) return "It cannot run as things stand.";
  if (freeze?.expiresFirst)
    return `${isPending ? "An approval given now would expire" : "Its approval expires"} before the freeze ends.`;
  if (waitsForExecute) {
    const when = `${runs} when someone presses Execute${freeze ? ", and not before the freeze ends" : ""}.`;
    return missedItsTime ? `Its time has passed. ${when}` : when;
  }
  if (freeze) {
    return (
      <>
        {runs} when the freeze ends, on <Time at={thawOf(freeze)} exact />.
      </>
    );
  }
  if (runsAt) {
    return (
      <>
        {runs} on <Time at={runsAt} exact />.
      </>
    );
  }
  return isPending ? "Runs as soon as it is approved." : "It is about to run.";
}

/** In a few words, for a row of a list. */
export function OutlookInBrief({ change: { outlook = {} } }: { change: ChangeSummary }): ReactNode {
  const { obstacle, freeze, missedItsTime, runsAt } = outlook;
  const warning =
    (obstacle && "cannot run as things stand") ||
    (freeze?.expiresFirst && "a freeze outlasts its approval") ||
    (missedItsTime && "its time has passed");
  if (warning) return <span className="font-medium text-warn"> · {warning}</span>;
  const at = freeze ? thawOf(freeze) : runsAt;
  if (!at) return null;
  return (
    <>
      {freeze ? " · frozen until " : " · set for "}
      <Time at={at} exact />
    </>
  );
}

const remedies: Record<NonNullable<Outlook["obstacle"]>["cause"], string> = {
  requester: "Someone else can request it anew.",
  approval: "It goes back to review.",
  policy: "The findings say what a new request would have to do differently.",
};

function FreezeNotice({ freeze, change }: { freeze: Hold; change: ChangeView }): ReactNode {
  const { name, until, followedUntil, expiresFirst, approveAfter } = freeze;
  const expiry = change.expiresAt && <Time at={change.expiresAt} exact />;
  return (
    <Notice tone={expiresFirst ? "warn" : "neutral"} title={`The freeze "${name}" holds this change`}>
      It lasts until <Time at={until} exact />
      {followedUntil && (
        <>
          , and another then until <Time at={followedUntil} exact />
        </>
      )}
      .{" "}
      {expiresFirst && change.status === "approved" && (
        <>The approval expires before that, on {expiry}, so the change will have to be planned and approved again.</>
      )}
      {expiresFirst && change.status === "pending" && (
        <>
          An approval lasts {change.terms.approvalExpiry}, so one given now would expire first.{" "}
          {approveAfter ? (
            <>
              Approve it after <Time at={approveAfter} exact />.
            </>
          ) : (
            <>The request expires too, on {expiry}. Ask for it again, set to run after the freeze.</>
          )}
        </>
      )}
    </Notice>
  );
}

/** What stands before the run belongs above the plan, where the approver decides. */
export function OutlookNotices({ change }: { change: ChangeView }): ReactNode {
  const { obstacle, freeze } = change.outlook ?? {};
  if (!obstacle) return freeze && <FreezeNotice freeze={freeze} change={change} />;
  return (
    <Notice tone="bad" title="This change cannot run as things stand">
      {obstacle.message} {remedies[obstacle.cause]}
    </Notice>
  );
}
