import type { AuditEntryView } from "./audit";

export type ChangeLink = { id: string; number: number };

/** `open` is a revert that is already under way, and `done` one that has succeeded. */
export type RevertOffer = ({ possible: true } | { possible: false; why: string; open?: ChangeLink }) & {
  done?: ChangeLink;
};

/** The links are kept in the audit trail, where they cannot be altered unnoticed. */
export function revertLinksIn(timeline: AuditEntryView[]): { reverts?: ChangeLink; revertedBy: ChangeLink[] } {
  const linked = (wanted: AuditEntryView["action"]): ChangeLink[] =>
    timeline
      .filter(({ action }) => action === wanted)
      .map(({ details }) => ({ id: String(details.otherId), number: Number(details.otherNumber) }));
  return { reverts: linked("change.reverts")[0], revertedBy: linked("change.revert-proposed") };
}
