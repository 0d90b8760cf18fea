import type { ReactNode } from "react";
import { Select } from "./inputs";

type Props = {
  label: string;
  /** The option that filters nothing, if there is one. */
  any?: string;
  value: string;
  options: { value: string; label?: string }[];
  onChange: (value: string) => void;
};

export function FilterSelect({ label, any, value, options, onChange }: Props): ReactNode {
  // The value comes from the address. Even one that is not on offer is in force, so it has to show.
  const offered = value === "" || options.some((option) => option.value === value) ? options : [{ value }, ...options];
  return (
    <Select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      className="w-40 max-sm:grow"
    >
      {any && <option value="">{any}</option>}
      {offered.map((option) => (
        <option key={option.value} value={option.value}>
          {option.label ?? option.value}
        </option>
      ))}
    </Select>
  );
}
