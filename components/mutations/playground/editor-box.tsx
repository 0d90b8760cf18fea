import { useMemo, useState, type ReactNode } from "react";
import { YamlEditor } from "@/components/editor/yaml-editor";
import { severityLooks } from "@/components/plans/severity";
import { StateIcon } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { count } from "@/components/ui/count";
import type { Finding } from "@/lib/plan/finding";

type Props = {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
  findings: Finding[];
  /** The findings are about an earlier text, so their lines may be wrong. */
  outdated: boolean;
  /** Shown beneath the text while it has no fault. */
  status: ReactNode;
};

export const boxHeight = "h-[max(22rem,46vh)]";

export function EditorBox({ findings, outdated, status, ...editor }: Props): ReactNode {
  const [goTo, setGoTo] = useState<{ line: number }>();
  const notes = useMemo(
    () => findings.map(({ line = 1, severity, message }) => ({ line, severity, message })),
    [findings],
  );
  const [first] = notes;
  return (
    <div
      className={`${boxHeight} flex flex-col overflow-clip rounded-lg border border-line-strong outline-accent has-[.cm-focused]:outline-2 has-[.cm-focused]:-outline-offset-1`}
    >
      <div className="min-h-0 flex-1">
        <YamlEditor {...editor} notes={outdated ? undefined : notes} goTo={goTo} />
      </div>
      <div className="flex min-h-9 items-center gap-1.5 border-t bg-sunken px-3 py-1 text-xs text-muted">
        {first ? (
          <>
            <StateIcon look={severityLooks.blocker} className="size-3.5" />
            <span className="font-medium text-ink">{count(notes.length, "fault")}</span>
            <Button variant="quiet" size="small" onClick={() => setGoTo({ line: first.line })}>
              Go to line {first.line}
            </Button>
          </>
        ) : (
          status
        )}
      </div>
    </div>
  );
}
