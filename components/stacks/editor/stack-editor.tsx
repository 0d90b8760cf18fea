import { ScanEye } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { z } from "zod";
import { stackPath } from "@/components/api/stacks";
import { useKept } from "@/components/drafts/kept-form";
import { unfinishedIn } from "@/components/editor/unfinished";
import { Findings, type FindingActions } from "@/components/plans/findings";
import { PreviewPane } from "@/components/requests/preview-pane";
import type { Values } from "@/components/requests/request-form";
import { SubmitFields } from "@/components/requests/submit-fields";
import { useRequest } from "@/components/requests/use-request";
import { useAddedNamespaces } from "@/components/stacks/add-namespace";
import { ApplyOptions, useApplyOptions } from "@/components/stacks/apply-options";
import { StackFields } from "@/components/stacks/stack-fields";
import { useStackDraft } from "@/components/stacks/use-stack-draft";
import { ButtonLink } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Segmented } from "@/components/ui/segmented";
import { Empty } from "@/components/ui/states";
import type { Intent } from "@/lib/intents/intent";
import { blockersOf, type Finding } from "@/lib/plan/finding";
import type { StackView } from "@/lib/wire/stacks";
import { EditorStatus } from "./editor-status";
import { FilesEditor } from "./files-editor";
import { FindingButtons } from "./finding-buttons";
import { GitFields } from "./git-fields";
import { NewerRevision } from "./newer-revision";
import { useFiles, type Edit } from "./use-files";
import { useLocalCheck } from "./use-local-check";

const originSchema = z.enum(["files", "git"]);
type Origin = z.infer<typeof originSchema>;
/** It edits `stack`, or else makes a new one in one of `clusters`. */
type Props = { start: Values; startEdit?: Edit; stack?: StackView; clusters?: string[] };

const origins: { value: Origin; label: string }[] = [
  { value: "files", label: "Text and files" },
  { value: "git", label: "Git" },
];
const none: Finding[] = [];

export function StackEditor({ start, startEdit, stack, clusters }: Props): ReactNode {
  const { draft, id, source, showAllErrors } = useStackDraft(start);
  const [origin, setOrigin] = useKept<Origin>({ name: "origin", schema: originSchema }, start.git ? "git" : "files");
  const [options, setOptions] = useApplyOptions();
  const files = useFiles(startEdit);
  const { addNamespaces, actions: gitActions } = useAddedNamespaces(draft.cluster, id?.namespace);
  const check = useLocalCheck(files.all, draft.values.namespace?.trim() ?? "");

  const fromGit = origin === "git";
  const local = useMemo(() => {
    const unfinished = check?.files.flatMap(unfinishedIn) ?? none;
    return unfinished.length > 0 ? unfinished : (check?.findings ?? none);
  }, [check]);
  const behind = !fromGit && check?.files !== files.all;
  const blocked = !fromGit && blockersOf(local).length > 0;
  const empty = !fromGit && !blocked && check?.objects === 0;
  const checked = blocked || empty ? undefined : check?.files;
  const { basedOn } = files;
  const isNew = !stack;
  const intent = useMemo((): Intent | undefined => {
    const manifests = fromGit ? source && { source, addNamespaces } : checked && { files: checked };
    return (
      id &&
      manifests && { type: "stack-apply", ...id, ...manifests, ...(isNew ? { create: true } : { basedOn }), ...options }
    );
  }, [id, fromGit, source, addNamespaces, checked, isNew, basedOn, options]);

  const hindrance = blocked ? "The manifests have a blocker." : empty ? "There are no manifests yet." : undefined;
  const request = useRequest(intent, { onTry: showAllErrors, behind, hindrance, version: stack?.revision });
  const { preview } = request;
  const findings = preview.plan?.findings ?? local;
  // The cluster's findings are about the merged text, whose lines are not those of the editor.
  const merging = stack !== undefined && basedOn !== undefined && stack.revision > basedOn;
  const actions: FindingActions = (finding) => {
    if (finding.code === "stack-exists" && isNew && id)
      return (
        <ButtonLink size="small" href={stackPath(id, "/edit")}>
          Edit that stack
        </ButtonLink>
      );
    if (fromGit) return gitActions(finding);
    return (blocked || !merging) && <FindingButtons cluster={draft.cluster} finding={finding} files={files} />;
  };

  return (
    <form noValidate onSubmit={request.onSubmit} className="space-y-4">
      {stack && (!fromGit || stack.deleted) && <NewerRevision stack={stack} files={files} />}
      {clusters && (
        <div className="grid gap-4 border-b pb-4 sm:grid-cols-3">
          <StackFields clusters={clusters} draft={draft} />
        </div>
      )}
      <div className="grid gap-x-8 gap-y-4 lg:grid-cols-[minmax(0,1fr)_17rem] lg:grid-rows-[auto_1fr]">
        <Section
          title="Manifests"
          aside={<Segmented label="Source" value={origin} options={origins} onChange={setOrigin} />}
        >
          {fromGit ? (
            <GitFields draft={draft} />
          ) : (
            <FilesEditor
              files={files}
              findings={merging ? local : findings}
              outdated={behind || preview.updating}
              status={
                <EditorStatus
                  files={files.all.length}
                  objects={check?.objects}
                  findings={findings}
                  preview={preview}
                  onShow={files.show}
                />
              }
            />
          )}
        </Section>
        {/* The Git fields are short, so the preview, with their errors, moves up to stand right below them. */}
        <div className={`min-w-0 space-y-4 ${fromGit ? "lg:row-span-2" : ""}`}>
          <ApplyOptions value={options} onChange={setOptions} />
          <SubmitFields request={request} />
        </div>
        <div className={`min-w-0 ${fromGit ? "" : "lg:col-span-2"}`}>
          <PreviewPane cluster={draft.cluster} preview={preview} actions={actions}>
            {blocked ? (
              <Findings title="Fix these before the cluster is asked" findings={local} actions={actions} />
            ) : (
              <Empty icon={ScanEye} title="The plan appears here">
                Name the stack and bring its manifests, and the cluster itself says what would change.
              </Empty>
            )}
          </PreviewPane>
        </div>
      </div>
    </form>
  );
}
