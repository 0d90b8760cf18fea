import { useState, type SubmitEvent } from "react";
import { focusFirstError } from "@/components/ui/field-errors";
import type { Intent } from "@/lib/intents/intent";
import { submissionSchema } from "@/lib/intents/submission";
import { blockersOf } from "@/lib/plan/finding";
import { usePreview, type Preview } from "./use-preview";
import { useSubmit } from "./use-submit";

type Options = {
  /** Called when someone tries to submit, so that the form can show all its errors. */
  onTry?: () => void;
  /** The form has been edited since `intent` was made from it. */
  behind?: boolean;
  /** Why the form cannot be submitted, where no field says so. */
  hindrance?: string;
};

/** The part of a request that is the same for every intent: its preview, its reason, and submitting it. */
export type Request = {
  preview: Preview;
  reason: string;
  reasonError: string | undefined;
  setReason: (reason: string) => void;
  run: "auto" | "manual";
  setRun: (run: "auto" | "manual") => void;
  whyNotYet: string | undefined;
  busy: boolean;
  error: Error | null;
  onSubmit: (event: SubmitEvent<HTMLFormElement>) => void;
};

function hindranceIn({ plan, error, updating }: Preview): string | undefined {
  if (updating) return "Waiting for the preview…";
  if (error) return "A request needs a preview.";
  return plan && blockersOf(plan.findings).length > 0 ? "The preview shows a blocker." : undefined;
}

export function useRequest(intent: Intent | undefined, { onTry, behind, hindrance }: Options = {}): Request {
  const [reason, setReason] = useState("");
  const [run, setRun] = useState<Request["run"]>("auto");
  const [tried, setTried] = useState(false);
  const preview = usePreview(intent, behind);
  const submit = useSubmit(preview.refresh);

  const reasonError = submissionSchema.shape.reason.safeParse(reason).error?.issues[0]?.message;
  const whyNotYet = hindrance ?? hindranceIn(preview);
  const busy = submit.isPending || submit.isSuccess;

  return {
    ...{ preview, reason, setReason, run, setRun, whyNotYet, busy },
    reasonError: tried ? reasonError : undefined,
    error: submit.error,
    onSubmit(event) {
      event.preventDefault();
      setTried(true);
      onTry?.();
      if (!intent || reasonError) return focusFirstError(event.currentTarget);
      if (preview.plan && !whyNotYet && !busy) submit.mutate({ intent, reason, run, digest: preview.plan.digest });
    },
  };
}
