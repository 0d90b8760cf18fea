import type { ReactNode } from "react";
import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/inputs";
import { useUrlState } from "@/components/ui/use-url-state";
import type { StackView } from "@/lib/wire/stacks";

type RevisionChoice = { stack: StackView; number: number; choose: (number: string) => void };

/** The revision that a parameter of the address names, if the stack has it. */
export function useRevisionChoice(stack: StackView, parameter: string, otherwise: number): RevisionChoice {
  const url = useUrlState();
  const named = stack.revisions.find(({ number }) => String(number) === url.get(parameter));
  return {
    stack,
    number: named?.number ?? Math.max(otherwise, 1),
    choose: (number) => url.set({ [parameter]: number }),
  };
}

export function RevisionSelect({ label, choice }: { label: string; choice: RevisionChoice }): ReactNode {
  return (
    <Field label={label}>
      {(control) => (
        <Select {...control} value={choice.number} onChange={(event) => choice.choose(event.target.value)}>
          {choice.stack.revisions.map(({ number, change, health }) => (
            <option key={number} value={number}>
              {number}
              {health === "degraded" && " (degraded)"}: {change.reason.slice(0, 80)}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}
