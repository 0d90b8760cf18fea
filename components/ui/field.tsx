import { CircleAlert } from "lucide-react";
import { useId, type ReactNode } from "react";

export type ControlProps = {
  id: string;
  "aria-labelledby": string;
  "aria-describedby": string | undefined;
  "aria-invalid": true | undefined;
};

type Props = { label: string; hint?: ReactNode; error?: string; children: (control: ControlProps) => ReactNode };

/** A label, a control, and beneath it the error or else the hint, tied together for screen readers. */
export function Field({ label, hint, error, children }: Props): ReactNode {
  const id = useId();
  const [labelId, noteId] = [`${id}-label`, `${id}-note`];
  return (
    <div className="min-w-0 space-y-1">
      <label id={labelId} htmlFor={id} className="block font-medium">
        {label}
      </label>
      {children({
        id,
        "aria-labelledby": labelId,
        "aria-describedby": error || hint ? noteId : undefined,
        "aria-invalid": error ? true : undefined,
      })}
      {error ? (
        <p id={noteId} role="alert" className="flex gap-1 text-xs text-bad">
          <CircleAlert className="mt-px size-3.5" />
          {error}
        </p>
      ) : (
        hint && (
          <p id={noteId} className="text-xs text-muted">
            {hint}
          </p>
        )
      )}
    </div>
  );
}
