import type { ReactNode } from "react";
import { hasCode } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Choice, Textarea } from "@/components/ui/inputs";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Request } from "./use-request";

export function SubmitFields({ request }: { request: Request }): ReactNode {
  const { reason, reasonError, setReason, run, setRun, whyNotYet, busy, error } = request;
  return (
    <div className="min-w-0 space-y-4">
      <Field label="Reason" hint="The approver reads this first." error={reasonError}>
        {(control) => <Textarea {...control} value={reason} onChange={(event) => setReason(event.target.value)} />}
      </Field>
      <fieldset>
        <legend className="mb-1 font-medium">Once it is approved</legend>
        <Choice type="radio" name="run" label="Run at once" checked={run === "auto"} onChange={() => setRun("auto")} />
        <Choice
          type="radio"
          name="run"
          label="Wait until someone presses Execute"
          checked={run === "manual"}
          onChange={() => setRun("manual")}
        />
      </fieldset>
      {hasCode(error, "digest-mismatch") ? (
        <Notice tone="warn" title="The cluster changed since the preview">
          Nothing was submitted. Read the new preview, then submit again.
        </Notice>
      ) : (
        <ErrorNotice error={error} />
      )}
      <div className="flex flex-wrap items-center gap-3">
        <Button
          type="submit"
          variant="primary"
          size="large"
          busy={busy}
          unavailable={whyNotYet !== undefined}
          aria-describedby="why-not-yet"
        >
          Submit for review
        </Button>
        <p id="why-not-yet" className="text-xs text-muted">
          {whyNotYet}
        </p>
      </div>
    </div>
  );
}
