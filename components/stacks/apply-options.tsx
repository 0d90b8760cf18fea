import type { ReactNode } from "react";
import { Choice } from "@/components/ui/inputs";

type Options = { prune: boolean; takeOver: boolean; replace: boolean };

export const defaultOptions: Options = { prune: true, takeOver: false, replace: false };

const choices: { option: keyof Options; label: string; hint: string }[] = [
  { option: "prune", label: "Prune", hint: "Delete the stack's objects that are no longer in the manifests." },
  { option: "takeOver", label: "Take over", hint: "Overwrite fields that another tool or person manages." },
  { option: "replace", label: "Replace", hint: "Delete and recreate an object to change an immutable field." },
];

export function ApplyOptions({ value, onChange }: { value: Options; onChange: (value: Options) => void }): ReactNode {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 font-medium">Options</legend>
      {choices.map(({ option, ...words }) => (
        <Choice
          key={option}
          type="checkbox"
          {...words}
          checked={value[option]}
          onChange={(event) => onChange({ ...value, [option]: event.target.checked })}
        />
      ))}
    </fieldset>
  );
}
