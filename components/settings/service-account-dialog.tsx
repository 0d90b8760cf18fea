import type { ReactNode } from "react";
import { createServiceAccount } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { serviceAccountInput } from "@/lib/wire/account-inputs";
import { GroupChoices } from "./groups";

type Props = { groups: string[]; onCreated: () => Promise<void>; onClose: () => void };

export function ServiceAccountDialog({ groups, onCreated, onClose }: Props): ReactNode {
  const form = useForm({
    schema: serviceAccountInput,
    read: (data) => ({ name: data.get("name"), groups: data.getAll("groups") }),
    send: (input) => valueOf(createServiceAccount(input)).then(onCreated),
    onSent: onClose,
  });
  return (
    <Dialog title="New service account" lead="Whatever its groups, it is at most a requester." onClose={onClose}>
      <form {...form.props} className="space-y-3">
        <Field label="Name" hint="Such as deploy-pipeline." error={form.errors.name}>
          {(control) => <Input {...control} name="name" autoComplete="off" />}
        </Field>
        <GroupChoices known={groups} />
        <ErrorNotice error={form.failure} />
        <DialogButtons>
          <Button type="submit" variant="primary" busy={form.sending}>
            Create
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
