import { CheckCheck } from "lucide-react";
import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <span className="inline-flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight">
      <span className="rounded-md bg-accent-solid p-1 text-white">
        <CheckCheck strokeWidth={2.5} />
      </span>
      Countersign
    </span>
  );
}
