import type { ReactNode } from "react";
import { Logo } from "./logo";

/** The frame of a page that stands outside the app, such as sign-in. */
export function Doorway({ title, lead, children }: { title: string; lead: string; children: ReactNode }): ReactNode {
  return (
    <main className="flex min-h-dvh flex-col items-center gap-6 bg-sunken px-4 pt-[9vh] pb-10">
      <Logo />
      <div className="w-full max-w-md rounded-xl border bg-canvas p-6 shadow-xs">
        <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
        <p className="mt-0.5 mb-5 text-muted">{lead}</p>
        {children}
      </div>
    </main>
  );
}
