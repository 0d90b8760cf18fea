import type { ReactNode } from "react";
import { inviteUser } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { invitationInput } from "@/lib/wire/account-inputs";
import { GroupChoices } from "./groups";
import { ShownOnce } from "./shown-once";

type Props = { groups: string[]; onInvited: () => void; onClose: () => void };

export function InviteDialog({ groups, onInvited, onClose }: Props): ReactNode {
  const form = useForm({
    schema: invitationInput,
    read: (data) => ({ email: data.get("email"), groups: data.getAll("groups") }),
    send: (input) => valueOf(inviteUser(input)),
    onSent: onInvited,
  });
  return (
    <Dialog
      title="Invite a user"
      lead="No email is sent. You get a link to pass on, and it works once."
      onClose={onClose}
    >
      {form.result ? (
        <ShownOnce label="Invitation link" value={form.result.url} />
      ) : (
        <form {...form.props} className="space-y-3">
          <Field label="Email" error={form.errors.email}>
            {(control) => <Input {...control} name="email" type="email" autoComplete="off" />}
          </Field>
          <GroupChoices known={groups} />
          <ErrorNotice error={form.failure} />
          <DialogButtons>
            <Button type="submit" variant="primary" busy={form.sending}>
              Create the link
            </Button>
          </DialogButtons>
        </form>
      )}
    </Dialog>
  );
}
