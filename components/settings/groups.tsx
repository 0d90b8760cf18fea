import type { ReactNode } from "react";
import { Choice } from "@/components/ui/inputs";

export function GroupList({ groups }: { groups: string[] }): ReactNode {
  return (
    <span className="flex flex-wrap gap-1">
      {groups.map((group) => (
        <span key={group} className="rounded border bg-sunken px-1.5 text-xs/5">
          {group}
        </span>
      ))}
    </span>
  );
}

/** Checkboxes named `groups`. One that a user has, and that the configuration does not name, is still offered. */
export function GroupChoices({ known, chosen = [] }: { known: string[]; chosen?: string[] }): ReactNode {
  return (
    <fieldset>
      <legend className="font-medium">Groups</legend>
      <p className="mb-1 text-xs text-muted">
        A group gives the grants that name it, and counts for the approval rules and break-glass that do.
      </p>
      {[...new Set([...known, ...chosen])].map((group) => (
        <Choice
          key={group}
          type="checkbox"
          name="groups"
          value={group}
          label={group}
          defaultChecked={chosen.includes(group)}
        />
      ))}
    </fieldset>
  );
}
