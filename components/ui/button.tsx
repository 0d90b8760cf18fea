import { cva, type VariantProps } from "class-variance-authority";
import { LoaderCircle } from "lucide-react";
import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { twMerge } from "tailwind-merge";

export const buttonClasses = cva(
  [
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap",
    "pointer-coarse:min-h-10 pointer-coarse:min-w-10",
    "disabled:cursor-not-allowed disabled:opacity-50 aria-disabled:cursor-not-allowed aria-disabled:opacity-50",
  ],
  {
    variants: {
      variant: {
        plain: "border-line-strong bg-raised shadow-xs hover:bg-hover",
        primary: "border-accent-solid bg-accent-solid text-white shadow-xs hover:brightness-95",
        approve: "border-good-solid bg-good-solid text-white shadow-xs hover:brightness-95",
        danger: "border-bad-solid bg-bad-solid text-white shadow-xs hover:brightness-95",
        quiet: "border-white/0 text-muted hover:bg-hover hover:text-ink",
      },
      size: { small: "h-7 px-2 text-xs", normal: "h-8 px-3", large: "h-11 px-4 md:h-9", icon: "size-8" },
    },
    defaultVariants: { variant: "plain", size: "normal" },
  },
);

type Look = VariantProps<typeof buttonClasses>;

type ButtonProps = ComponentProps<"button"> &
  Look & {
    busy?: boolean;
    /** Like `disabled`, but the button keeps the focus, so that a screen reader can say why. */
    unavailable?: boolean;
  };

export function Button({ variant, size, busy, unavailable, className, children, ...props }: ButtonProps): ReactNode {
  const inert = busy || unavailable;
  return (
    <button
      type="button"
      {...props}
      aria-disabled={inert || undefined}
      onClick={inert ? (event) => event.preventDefault() : props.onClick}
      className={twMerge(buttonClasses({ variant, size }), className)}
    >
      {busy && <LoaderCircle className="animate-spin" />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, size, className, ...props }: ComponentProps<typeof Link> & Look): ReactNode {
  return <Link {...props} className={twMerge(buttonClasses({ variant, size }), className)} />;
}
