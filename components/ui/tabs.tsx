import Link from "next/link";
import type { ReactNode } from "react";

type Tab = { label: string; href: string; current: boolean; count?: ReactNode };

/** Each tab has an address, so these are links. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav aria-label={label} className="flex flex-wrap gap-x-4 sm:gap-x-5 shadow-[inset_0_-1px_var(--color-line)]">
      {tabs.map((tab) => (
        <Link
          key={tab.label}
          href={tab.href}
          aria-current={tab.current ? "page" : undefined}
          className="flex h-9 pointer-coarse:h-10 pointer-coarse:min-w-8 justify-center items-center gap-1.5 border-b-2 border-white/0 font-medium whitespace-nowrap text-muted -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
        >
          {tab.label}
          {tab.count}
        </Link>
      ))}
    </nav>
  );
}
