import { useCombobox } from "downshift";
import { ChevronDown } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { ControlProps } from "./field";
import { Input } from "./inputs";

export type Suggestion = { value: string; note?: string };

type Props = ControlProps & {
  value: string;
  suggestions: Suggestion[];
  placeholder?: string;
  onChange: (value: string) => void;
};

const mostShown = 50;

/** A text input with suggestions. Whatever is typed is the value, whether or not it is among them. */
export function Combobox({ value, suggestions, onChange, placeholder, ...control }: Props): ReactNode {
  // Opening the list shows everything, even though the input holds a value. Only typing narrows it.
  const [typed, setTyped] = useState("");
  const matches = suggestions.filter((item) => item.value.toLowerCase().includes(typed.trim().toLowerCase()));
  const items = matches.slice(0, mostShown);
  const { isOpen, highlightedIndex, getInputProps, getMenuProps, getItemProps } = useCombobox({
    items,
    inputId: control.id,
    labelId: control["aria-labelledby"],
    inputValue: value,
    selectedItem: null,
    itemToString: (item) => item?.value ?? "",
    onSelectedItemChange: ({ selectedItem }) => selectedItem && onChange(selectedItem.value),
    onIsOpenChange: ({ isOpen: opened }) => !opened && setTyped(""),
  });
  const visible = isOpen && items.length > 0;

  return (
    <div className="relative">
      <Input
        {...getInputProps({
          ...control,
          placeholder,
          "aria-expanded": visible,
          onChange({ currentTarget }) {
            setTyped(currentTarget.value);
            onChange(currentTarget.value);
          },
        })}
        spellCheck={false}
        autoCapitalize="none"
        className="pr-8"
      />
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2 -translate-y-1/2 text-muted" />
      <ul
        {...getMenuProps()}
        hidden={!visible}
        className="absolute z-20 mt-1 max-h-64 w-full min-w-48 overflow-y-auto rounded-lg border bg-raised p-1 shadow-lg"
      >
        {visible &&
          items.map((item, index) => (
            <li
              key={item.value}
              {...getItemProps({ item, index })}
              data-highlighted={index === highlightedIndex || undefined}
              className="flex cursor-pointer items-baseline justify-between gap-3 rounded-md px-2 py-1.5 data-highlighted:bg-hover"
            >
              <span className="min-w-0 wrap-anywhere">{item.value}</span>
              {item.note && <span className="shrink-0 text-xs text-muted">{item.note}</span>}
            </li>
          ))}
      </ul>
    </div>
  );
}
