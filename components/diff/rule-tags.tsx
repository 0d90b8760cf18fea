import { WandSparkles } from "lucide-react";
import type { ReactNode } from "react";

/** The mutation rules that set a field. They are left out when the lines around them are copied. */
export function RuleTags({ rules, className = "" }: { rules: string[] | undefined; className?: string }): ReactNode {
  return rules?.map((rule) => (
    <span
      key={rule}
      title="Set by this mutation rule"
      className={`inline-flex max-w-full items-center gap-1 rounded-full bg-accent-soft px-1.5 align-middle font-sans text-xs/4.5 font-medium text-accent ring-1 ring-accent/25 wrap-anywhere select-none ring-inset ${className}`}
    >
      <WandSparkles className="size-3" />
      <span>
        <span className="font-normal">rule</span> {rule}
      </span>
    </span>
  ));
}
