import type { ReactNode } from "react";
import { Kbd } from "./kbd";
import { useShortcutsOn } from "./use-shortcuts";

type Props = { hints: [keys: string, what?: string][]; className?: string };

/** Shortcuts, named where they apply. A screen reader has them in the list that `?` opens. */
export function KeyHints({ hints, className = "" }: Props): ReactNode {
  const [on] = useShortcutsOn();
  if (!on) return null;
  return (
    <span aria-hidden className={`flex flex-wrap gap-x-3 text-xs text-muted max-md:hidden ${className}`}>
      {hints.map(([keys, what]) => (
        <span key={keys} className="flex items-center gap-1">
          {keys.split(" ").map((key) => (
            <Kbd key={key}>{key}</Kbd>
          ))}
          {what}
        </span>
      ))}
    </span>
  );
}
