import type { ReactNode } from "react";
import type { Draft } from "@/components/requests/request-form";
import { Choice } from "@/components/ui/inputs";

type Props = { draft: Draft; field: string; label: string; hint: string };

/** A box that is not ticked is left out of the intent. */
export function ticked(value: string | undefined): true | undefined {
  return value === "true" || undefined;
}

export function ConsentField({ draft, field, label, hint }: Props): ReactNode {
  return (
    <Choice
      type="checkbox"
      label={label}
      hint={hint}
      checked={ticked(draft.values[field]) ?? false}
      onChange={(event) => draft.set(field, String(event.target.checked))}
    />
  );
}
