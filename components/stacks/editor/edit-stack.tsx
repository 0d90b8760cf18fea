import { useState, type ReactNode } from "react";
import { useRevision } from "@/components/api/stacks";
import { Notice } from "@/components/ui/notice";
import { Loaded } from "@/components/ui/states";
import { stackIdOf } from "@/lib/intents/stack";
import { mask } from "@/lib/kube/masking";
import type { StackView } from "@/lib/wire/stacks";
import { StackEditor } from "./stack-editor";

export function EditStack({ stack }: { stack: StackView }): ReactNode {
  // Fixed when the page opens, so that someone else's new revision does not replace what has been typed.
  const [number] = useState(stack.revision);
  return (
    <>
      {stack.revision !== number && (
        <Notice tone="warn" title={`Revision ${stack.revision} was applied while you were editing`}>
          Your text does not have its changes, and would undo them. The preview shows how.
        </Notice>
      )}
      {number > 0 ? <EditRevision stack={stack} number={number} /> : <StackEditor start={stackIdOf(stack)} />}
    </>
  );
}

function EditRevision({ stack, number }: { stack: StackView; number: number }): ReactNode {
  return (
    <Loaded query={useRevision(stack, number)} what="the manifests">
      {({ files, source }) => (
        <>
          <p className="text-muted">
            You start from revision {number}.{" "}
            {files.some(({ content }) => content.includes(mask)) && (
              <>
                A Secret&apos;s values are shown as <code className="text-xs text-ink">{mask}</code>. Leave one as it is
                to keep its value, or type over it to change it.
              </>
            )}
          </p>
          <StackEditor
            start={{ ...stackIdOf(stack), ...(source && { git: source.git, ref: source.ref, path: source.path }) }}
            startFiles={files}
          />
        </>
      )}
    </Loaded>
  );
}
