import { ChevronDown } from "lucide-react";
import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { twMerge } from "tailwind-merge";

// Safari on a phone zooms in on any input whose text is smaller than 16px.
const control = [
  "w-full min-w-0 rounded-md border border-line-strong bg-canvas px-2.5 text-base placeholder:text-muted md:text-sm",
  "focus-visible:-outline-offset-1 aria-invalid:border-bad aria-invalid:outline-bad",
].join(" ");

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input {...props} className={twMerge(control, "h-9 read-only:bg-sunken md:h-8", className)} />;
}

function submitOnModifiedEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return (
    <textarea
      onKeyDown={submitOnModifiedEnter}
      {...props}
      className={twMerge(control, "block field-sizing-content max-h-80 min-h-18 py-1.5", className)}
    />
  );
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return (
    <span className={twMerge("relative block", className)}>
      <select {...props} className={twMerge(control, "h-9 appearance-none truncate pr-8 md:h-8")} />
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2 -translate-y-1/2 text-muted" />
    </span>
  );
}

type ChoiceProps = ComponentProps<"input"> & { type: "checkbox" | "radio"; label: string; hint?: string };

export function Choice({ label, hint, ...props }: ChoiceProps): ReactNode {
  return (
    <label className="flex cursor-pointer items-start gap-2 py-0.5 pointer-coarse:py-2">
      <input {...props} className="mt-0.5 size-4 shrink-0 accent-accent-solid" />
      <span className="min-w-0 wrap-anywhere">
        {label}
        {hint && <span className="block text-xs text-muted">{hint}</span>}
      </span>
    </label>
  );
}
