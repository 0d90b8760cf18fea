import type { ReactNode } from "react";

export function Kbd({ children }: { children: string }): ReactNode {
  return (
    <kbd className="inline-flex h-5 min-w-5 items-center justify-center rounded border bg-sunken px-1 font-sans text-xs font-normal text-muted">
      {children}
    </kbd>
  );
}
