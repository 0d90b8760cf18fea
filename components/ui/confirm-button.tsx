import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Button } from "./button";
import { Dialog, DialogButtons } from "./dialog";
import { ErrorNotice } from "./notice";

type Props = { label: string; subject: string; consequence: string; onConfirm: () => Promise<unknown> };

/** A row's button that asks first: "Revoke deploy-bot?" */
export function ConfirmButton({ label, subject, consequence, onConfirm }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  const { mutate, isPending, error } = useMutation({ mutationFn: onConfirm, onSuccess: () => setAsking(false) });
  return (
    <>
      <Button size="small" aria-label={`${label} ${subject}`} onClick={() => setAsking(true)}>
        {label}
      </Button>
      {asking && (
        <Dialog title={`${label} ${subject}?`} lead={consequence} onClose={() => setAsking(false)}>
          <div className="space-y-3">
            <ErrorNotice error={error} />
            <DialogButtons>
              <Button variant="danger" busy={isPending} onClick={() => mutate()}>
                {label}
              </Button>
            </DialogButtons>
          </div>
        </Dialog>
      )}
    </>
  );
}
