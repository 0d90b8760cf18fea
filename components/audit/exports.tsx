import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { apiUrl, type Query } from "@/components/api/request";
import { buttonClasses } from "@/components/ui/button";

const formats = [
  { format: "csv", label: "Changes as CSV" },
  { format: "jsonl", label: "Entries as JSON Lines" },
];

/** With filters that were `refused`, a download would hold the error. */
export function Exports({ filters, refused }: { filters: Query; refused: boolean }): ReactNode {
  return (
    <div className="flex flex-wrap gap-2">
      {formats.map(({ format, label }) => (
        <a
          key={format}
          role="link"
          href={refused ? undefined : apiUrl("/audit/export", { ...filters, format })}
          aria-disabled={refused || undefined}
          download
          className={buttonClasses()}
        >
          <Download /> {label}
        </a>
      ))}
    </div>
  );
}
