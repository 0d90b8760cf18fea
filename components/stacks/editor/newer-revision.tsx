import { useDeferredValue, useMemo, type ReactNode } from "react";
import { useRevisionFiles } from "@/components/api/stacks";
import { Overtaken, OvertakenText } from "@/components/requests/overtaken";
import { conflictLines, mergeFiles } from "@/lib/manifests/merge";
import type { StackView } from "@/lib/wire/stacks";
import type { Files } from "./use-files";

type Props = { stack: StackView; files: Files };

/** Tells of what happened to the stack since the revision that the text is from. */
export function NewerRevision({ stack, files }: Props): ReactNode {
  const { basedOn } = files;
  if (basedOn === undefined) return null;
  if (stack.deleted) return <DeletedMeanwhile onKeep={() => files.rebase({ files: files.all })} />;
  return stack.revision > basedOn && <Merge stack={stack} files={files} basedOn={basedOn} />;
}

export function DeletedMeanwhile({ onKeep }: { onKeep: () => void }): ReactNode {
  return (
    <Overtaken title="The stack was deleted while you were editing" action="Make it again" onAct={onKeep}>
      What you typed is still here.
    </Overtaken>
  );
}

function Merge({ stack, files, basedOn }: Props & { basedOn: number }): ReactNode {
  const [base, newest] = [useRevisionFiles(stack, basedOn), useRevisionFiles(stack, stack.revision)];
  const yours = useDeferredValue(files.all);
  const conflicted = useMemo(() => base && newest && mergeFiles(base, yours, newest).conflicted, [base, yours, newest]);
  if (!base || !newest || !conflicted) return null;
  return (
    <OvertakenText
      title={`Revision ${stack.revision} was applied while you were editing`}
      conflictIn={conflicted.map((path) => path || "the manifests").join(", ")}
      onMerge={() => {
        const merged = mergeFiles(base, files.all, newest);
        files.rebase({ files: merged.files, basedOn: stack.revision });
        const first = merged.files.find(({ path }) => merged.conflicted.includes(path));
        if (first) files.show({ file: first.path, line: conflictLines(first.content)[0] });
      }}
    />
  );
}
