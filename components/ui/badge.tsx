import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { toneSurface, toneText, type Tone } from "./tone";

/** How a state is shown: never by colour alone. */
export type Look = { label: string; tone: Tone; icon: LucideIcon; spins?: boolean };

type Props = { tone?: Tone; icon?: LucideIcon; spins?: boolean; className?: string; children: ReactNode };

export function Badge({ tone = "neutral", icon: Icon, spins, className, children }: Props): ReactNode {
  return (
    <span
      className={twMerge(
        "inline-flex h-5.5 shrink-0 items-center gap-1 rounded-full border px-2 text-xs font-medium whitespace-nowrap",
        toneSurface[tone],
        toneText[tone],
        className,
      )}
    >
      {Icon && <Icon className={twMerge("size-3.5", spins && "animate-spin")} />}
      {children}
    </span>
  );
}

export function StateBadge({ look: { label, ...look } }: { look: Look }): ReactNode {
  return <Badge {...look}>{label}</Badge>;
}

export function StateIcon({ look, className }: { look: Look; className?: string }): ReactNode {
  return <look.icon className={twMerge(toneText[look.tone], look.spins && "animate-spin", className)} />;
}
