import type { ComponentProps, ReactNode } from "react";
import type { Draft } from "@/components/requests/request-form";
import { Combobox, type Suggestion } from "@/components/ui/combobox";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";

type Props = { draft: Draft; field: string; label: string; hint?: string };

export function TextField({ draft, field, label, hint, ...input }: Props & ComponentProps<"input">): ReactNode {
  return (
    <Field label={label} hint={hint} error={draft.errors[field]}>
      {(control) => (
        <Input
          {...control}
          {...input}
          autoComplete="off"
          value={draft.values[field] ?? ""}
          onChange={(event) => draft.set(field, event.target.value)}
        />
      )}
    </Field>
  );
}

export function SuggestingField({
  draft,
  field,
  label,
  hint,
  suggestions,
}: Props & { suggestions: Suggestion[] }): ReactNode {
  return (
    <Field label={label} hint={hint} error={draft.errors[field]}>
      {(control) => (
        <Combobox
          {...control}
          placeholder="Choose or type"
          value={draft.values[field] ?? ""}
          suggestions={suggestions}
          onChange={(value) => draft.set(field, value)}
        />
      )}
    </Field>
  );
}
