import type { ReactNode } from "react";
import { createToken } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Input, Select } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { tokenInput } from "@/lib/wire/account-inputs";
import { ShownOnce } from "./shown-once";

type Props = { serviceAccountId?: string; onCreated: () => void; onClose: () => void };

export function TokenDialog({ serviceAccountId, onCreated, onClose }: Props): ReactNode {
  const form = useForm({
    schema: tokenInput,
    read: (data) => ({ name: data.get("name"), days: Number(data.get("days")), serviceAccountId }),
    send: (input) => valueOf(createToken(input)),
    onSent: onCreated,
  });
  return (
    <Dialog title="New API token" lead="Send it as a bearer token in the Authorization header." onClose={onClose}>
      {form.result ? (
        <ShownOnce label="Token" value={form.result.token} />
      ) : (
        <form {...form.props} className="space-y-3">
          <Field label="Name" hint="What will use it." error={form.errors.name}>
            {(control) => <Input {...control} name="name" autoComplete="off" />}
          </Field>
          <Field label="Expires after" error={form.errors.days}>
            {(control) => (
              <Select {...control} name="days" defaultValue={90}>
                {[7, 30, 90, 365].map((days) => (
                  <option key={days} value={days}>
                    {days} days
                  </option>
                ))}
              </Select>
            )}
          </Field>
          <ErrorNotice error={form.failure} />
          <DialogButtons>
            <Button type="submit" variant="primary" busy={form.sending}>
              Create token
            </Button>
          </DialogButtons>
        </form>
      )}
    </Dialog>
  );
}
