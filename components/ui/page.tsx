import type { ReactNode } from "react";

export const pageWidth = "mx-auto w-full max-w-6xl px-4 md:px-8";

export function Page({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className={`${pageWidth} space-y-4 py-5 md:py-7`}>
      <div className="flex min-h-8 flex-wrap items-center justify-between gap-3">
        <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
        {aside}
      </div>
      {children}
    </div>
  );
}
