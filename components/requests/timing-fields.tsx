import type { ReactNode } from "react";
import { Field } from "@/components/ui/field";
import { Choice, Input } from "@/components/ui/inputs";
import type { OnFailure } from "@/lib/intents/submission";
import type { Request, Timing } from "./use-request";

export function FailureFields({ request: { onFailure, setOnFailure } }: { request: Request }): ReactNode {
  const choice = (value: OnFailure, label: string, hint?: string): ReactNode => (
    <Choice
      type="radio"
      name="onFailure"
      label={label}
      hint={hint}
      checked={onFailure === value}
      onChange={() => setOnFailure(value)}
    />
  );
  return (
    onFailure && (
      <fieldset>
        <legend className="mb-1 font-medium">If it fails</legend>
        {choice("stop", "Stop")}
        {choice("revert", "Revert", "Also if it turns unhealthy. The way back is approved with it.")}
      </fieldset>
    )
  );
}

export function TimingFields({
  request: { timing, setTiming, timingError, preview },
}: {
  request: Request;
}): ReactNode {
  const choice = (mode: Timing["mode"], label: string, hint?: string): ReactNode => (
    <Choice
      type="radio"
      name="run"
      label={label}
      hint={hint}
      checked={timing.mode === mode}
      onChange={() => setTiming({ ...timing, mode })}
    />
  );
  return (
    <fieldset>
      <legend className="mb-1 font-medium">Once it is approved</legend>
      {choice("auto", "Run at once")}
      {choice("manual", "Wait until someone presses Execute")}
      {choice("at", "Run at a set time")}
      {timing.mode === "at" && (
        <div className="py-1 pl-6">
          <Field label="Your local time" error={timingError}>
            {(control) => (
              <Input
                {...control}
                type="datetime-local"
                value={timing.at}
                onChange={(event) => setTiming({ ...timing, at: event.target.value })}
              />
            )}
          </Field>
        </div>
      )}
      {preview.plan?.mayBreakGlass &&
        choice(
          "break-glass",
          "Break glass: do not wait for approval",
          "For an emergency. It passes freezes and the policy's blockers, and is reviewed afterwards.",
        )}
    </fieldset>
  );
}
