import type { ReactNode } from "react";

/** Decoration: the name always stands beside it. */
export function Avatar({ name }: { name: string }): ReactNode {
  const initials = name.split(/\s+/, 2).map(([first]) => first);
  return (
    <span
      aria-hidden
      className="inline-flex size-6 shrink-0 items-center justify-center rounded-full bg-accent-soft text-[0.625rem] font-semibold text-accent uppercase ring-1 ring-accent/20 ring-inset"
    >
      {initials}
    </span>
  );
}
