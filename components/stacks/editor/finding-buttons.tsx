import type { ReactNode } from "react";
import { AddNamespace } from "@/components/stacks/add-namespace";
import { Button } from "@/components/ui/button";
import type { Finding } from "@/lib/plan/finding";
import type { Files } from "./use-files";

export function FindingButtons({
  cluster,
  finding,
  files,
}: {
  cluster: string;
  finding: Finding;
  files: Files;
}): ReactNode {
  const { line, fix } = finding;
  if (!line) return null;
  return (
    <div className="flex flex-wrap gap-1.5">
      <Button size="small" onClick={() => files.show(finding)}>
        Go to line {line}
      </Button>
      {fix && <AddNamespace cluster={cluster} finding={finding} onAdd={() => files.fix(fix)} />}
      {fix && fix.type !== "add-namespace" && (
        <Button size="small" onClick={() => files.fix(fix)}>
          {fix.label}
        </Button>
      )}
    </div>
  );
}
