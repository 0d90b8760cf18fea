import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { Input } from "./inputs";
import { useShortcuts } from "./use-shortcuts";

type Props = { label: string; value: string; onChange: (value: string) => void; className?: string };

/** A page's search box. It reports after a pause in the typing, `/` focuses it, and Enter or Escape leaves it. */
export function FilterInput({ label, value, onChange, className }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(value);
  const [known, setKnown] = useState({ value, reported: value });
  if (value !== known.value) {
    setKnown({ value, reported: value });
    // Follow a change from outside, such as "Clear filters", but not the late echo of what was typed here.
    if (value !== known.reported) setText(value);
  }

  const report = useEffectEvent(() => {
    if (text === value) return;
    setKnown({ value, reported: text });
    onChange(text);
  });
  useEffect(() => {
    const timer = setTimeout(() => report(), 250);
    return () => clearTimeout(timer);
  }, [text]);
  useShortcuts({ "/": () => input.current?.focus() });

  return (
    <div className={twMerge("relative min-w-0 flex-1 basis-56", className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2 text-muted" />
      <Input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        maxLength={200}
        autoCapitalize="none"
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
          // The browser would clear the search on Escape.
          event.preventDefault();
          event.currentTarget.blur();
        }}
        className="pl-8"
      />
    </div>
  );
}
