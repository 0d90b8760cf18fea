import { useState, type ReactNode, type SubmitEvent } from "react";
import { hasCode } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { focusFirstError } from "@/components/ui/field-errors";
import { Choice, Select, Textarea } from "@/components/ui/inputs";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { submissionSchema } from "@/lib/intents/submission";
import { blockersOf } from "@/lib/plan/finding";
import { PreviewPane } from "./preview-pane";
import { requestForms } from "./registry";
import { TypePicker } from "./type-picker";
import { useDraft, type Start } from "./use-draft";
import { usePreview, type Preview } from "./use-preview";
import { useSubmit } from "./use-submit";

function whyNotYet({ plan, error, updating }: Preview): string | undefined {
  if (updating) return "Waiting for the preview…";
  if (error) return "A request needs a preview.";
  return plan && blockersOf(plan.findings).length > 0 ? "The preview shows a blocker." : undefined;
}

export function RequestEditor({ clusters, start }: { clusters: string[]; start: Start }): ReactNode {
  const { type, draft, intent, setType, setCluster, showAllErrors } = useDraft(start);
  const [reason, setReason] = useState("");
  const [run, setRun] = useState<"auto" | "manual">("auto");
  const [tried, setTried] = useState(false);
  const preview = usePreview(intent);
  const submit = useSubmit(preview.refresh);

  const { Fields } = requestForms[type];
  const reasonError = submissionSchema.shape.reason.safeParse(reason).error?.issues[0]?.message;
  const why = whyNotYet(preview);
  const busy = submit.isPending || submit.isSuccess;

  function onSubmit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    setTried(true);
    showAllErrors();
    if (!intent || reasonError) return focusFirstError(event.currentTarget);
    if (preview.plan && !why && !busy) submit.mutate({ intent, reason, run, digest: preview.plan.digest });
  }

  return (
    <form
      noValidate
      onSubmit={onSubmit}
      className="grid gap-x-8 gap-y-4 lg:grid-cols-[22rem_minmax(0,1fr)] lg:grid-rows-[auto_auto_1fr]"
    >
      <div className="border-b pb-4 lg:col-span-2">
        <TypePicker cluster={draft.cluster} type={type} onChange={setType} />
      </div>
      <div className="min-w-0 space-y-4">
        <Field label="Cluster" error={draft.errors.cluster}>
          {(control) => (
            <Select {...control} value={draft.cluster} onChange={(event) => setCluster(event.target.value)}>
              {[...new Set([...clusters, start.cluster])].map((name) => (
                <option key={name}>{name}</option>
              ))}
            </Select>
          )}
        </Field>
        <Fields draft={draft} />
      </div>
      <div className="min-w-0 lg:row-span-2">
        <PreviewPane cluster={draft.cluster} preview={preview} />
      </div>
      <div className="min-w-0 space-y-4">
        <Field label="Reason" hint="The approver reads this first." error={tried ? reasonError : undefined}>
          {(control) => <Textarea {...control} value={reason} onChange={(event) => setReason(event.target.value)} />}
        </Field>
        <fieldset>
          <legend className="mb-1 font-medium">Once it is approved</legend>
          <Choice
            type="radio"
            name="run"
            label="Run at once"
            checked={run === "auto"}
            onChange={() => setRun("auto")}
          />
          <Choice
            type="radio"
            name="run"
            label="Wait until someone presses Execute"
            checked={run === "manual"}
            onChange={() => setRun("manual")}
          />
        </fieldset>
        {hasCode(submit.error, "digest-mismatch") ? (
          <Notice tone="warn" title="The cluster changed since the preview">
            Nothing was submitted. Read the new preview, then submit again.
          </Notice>
        ) : (
          <ErrorNotice error={submit.error} />
        )}
        <div className="flex flex-wrap items-center gap-3">
          <Button
            type="submit"
            variant="primary"
            size="large"
            busy={busy}
            unavailable={why !== undefined}
            aria-describedby="why-not-yet"
          >
            Submit for review
          </Button>
          <p id="why-not-yet" className="text-xs text-muted">
            {why}
          </p>
        </div>
      </div>
    </form>
  );
}
