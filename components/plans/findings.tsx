import { Info, OctagonX, TriangleAlert } from "lucide-react";
import { useState, type ReactNode } from "react";
import { StateIcon, type Look } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { toneSurface, toneText } from "@/components/ui/tone";
import { describeTarget } from "@/lib/kube/target";
import type { Finding, Severity } from "@/lib/plan/finding";

const severityLooks: Record<Severity, Look> = {
  blocker: { label: "Blocker", tone: "bad", icon: OctagonX },
  warning: { label: "Warning", tone: "warn", icon: TriangleAlert },
  info: { label: "Note", tone: "neutral", icon: Info },
};

const shownAtFirst = 6;

/** `findings` come worst first. */
export function Findings({ title = "Findings", findings }: { title?: string; findings: Finding[] }): ReactNode {
  const [all, setAll] = useState(false);
  if (findings.length === 0) return null;
  const hidden = all ? [] : findings.slice(shownAtFirst);
  const serious = hidden.filter(({ severity }) => severity !== "info").length;
  return (
    <Section title={title}>
      <ul className="space-y-1.5">
        {findings.slice(0, findings.length - hidden.length).map((finding, index) => (
          <FindingItem key={index} finding={finding} />
        ))}
      </ul>
      {hidden.length > 0 && (
        <Button size="small" onClick={() => setAll(true)}>
          Show {count(hidden.length, "more finding")}
          {serious > 0 && `, with ${count(serious, "warning or blocker", "warnings or blockers")}`}
        </Button>
      )}
    </Section>
  );
}

function FindingItem({ finding }: { finding: Finding }): ReactNode {
  const { severity, message, target, path, file, line, code } = finding;
  const look = severityLooks[severity];
  const source = [file, line && `line ${line}`].filter(Boolean).join(", ");
  return (
    <li className={`flex gap-2 rounded-lg border px-3 py-2 ${toneSurface[look.tone]}`}>
      <StateIcon look={look} className="mt-0.5" />
      <div className="min-w-0 wrap-anywhere">
        <p>
          <span className={`font-semibold ${toneText[look.tone]}`}>{look.label}:</span> {message}
        </p>
        <p className="mt-0.5 text-xs text-muted">
          {[target && describeTarget(target), path, source, code].filter(Boolean).join(" · ")}
        </p>
      </div>
    </li>
  );
}
