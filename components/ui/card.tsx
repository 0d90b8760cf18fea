import { useId, type ComponentProps, type ReactNode } from "react";
import { twMerge } from "tailwind-merge";

export function Card({ className, ...props }: ComponentProps<"div">): ReactNode {
  return <div {...props} className={twMerge("overflow-clip rounded-lg border", className)} />;
}

type SectionProps = { title: string; lead?: ReactNode; aside?: ReactNode; children: ReactNode };

export function Section({ title, lead, aside, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="min-w-0 space-y-2.5">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div>
          <h2 id={id} className="font-semibold">
            {title}
          </h2>
          {lead && <p className="text-muted">{lead}</p>}
        </div>
        {aside}
      </div>
      {children}
    </section>
  );
}
