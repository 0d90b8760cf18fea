import type { ReactNode } from "react";
import { hasCode } from "@/components/api/request";
import { describeTerms } from "@/components/plans/terms";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { useAmended } from "./amending";
import { TimingFields } from "./timing-fields";
import type { Request } from "./use-request";

export function SubmitFields({ request }: { request: Request }): ReactNode {
  const { reason, reasonError, setReason, timing, preview, whyNotYet, busy, error } = request;
  const breakGlass = timing.mode === "break-glass";
  const verb = useAmended() ? "Resubmit" : "Submit";
  return (
    <div className="min-w-0 space-y-4">
      <Field label="Reason" hint="The approver reads this first." error={reasonError}>
        {(control) => <Textarea {...control} value={reason} onChange={(event) => setReason(event.target.value)} />}
      </Field>
      <TimingFields request={request} />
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
          variant={breakGlass ? "danger" : "primary"}
          size="large"
          busy={busy}
          unavailable={whyNotYet !== undefined}
          aria-describedby="why-not-yet"
        >
          {breakGlass ? "Break glass and run" : preview.plan?.terms.automatic ? verb : `${verb} for review`}
        </Button>
        <p id="why-not-yet" className="text-xs text-muted">
          {whyNotYet ?? (preview.plan && !breakGlass && describeTerms(preview.plan.terms, preview.plan.needsAdmin))}
        </p>
      </div>
    </div>
  );
}
