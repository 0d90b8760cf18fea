import { ToggleGroup } from "radix-ui";
import type { ReactNode } from "react";

type Props<Value> = {
  label: string;
  value: Value;
  /** A `wide` option is not offered on a phone. */
  options: { value: Value; label: string; wide?: boolean }[];
  onChange: (value: Value) => void;
};

export function Segmented<Value extends string>({ label, value, options, onChange }: Props<Value>): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(chosen) => onChange(options.find((option) => option.value === chosen)?.value ?? value)}
      className="inline-flex rounded-md bg-hover p-0.5"
    >
      {options.map((option) => (
        <ToggleGroup.Item
          key={option.value}
          value={option.value}
          className={`h-6 rounded px-2 text-xs font-medium whitespace-nowrap text-muted hover:text-ink aria-checked:bg-canvas aria-checked:text-ink aria-checked:shadow-xs pointer-coarse:h-9 ${option.wide ? "max-sm:not-aria-checked:hidden" : ""}`}
        >
          {option.label}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
