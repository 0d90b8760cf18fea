import type { ReactNode } from "react";
import { updateUser } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Choice } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { userUpdateInput } from "@/lib/wire/account-inputs";
import type { UserView } from "@/lib/wire/accounts";
import { GroupChoices } from "./groups";

type Props = { user: UserView; groups: string[]; onSaved: () => Promise<void>; onClose: () => void };

export function UserDialog({ user, groups, onSaved, onClose }: Props): ReactNode {
  const form = useForm({
    schema: userUpdateInput,
    read: (data) => ({ id: user.id, groups: data.getAll("groups"), disabled: data.has("disabled") }),
    send: (input) => valueOf(updateUser(input)).then(onSaved),
    onSent: onClose,
  });
  return (
    <Dialog title={`Edit ${user.name}`} lead={user.email} onClose={onClose}>
      <form {...form.props} className="space-y-3">
        <GroupChoices known={groups} chosen={user.groups} />
        <div className="border-t pt-3">
          <Choice
            type="checkbox"
            name="disabled"
            label="Disabled"
            hint="They can neither sign in nor use their tokens."
            defaultChecked={user.disabled}
          />
        </div>
        <ErrorNotice error={form.failure} />
        <DialogButtons>
          <Button type="submit" variant="primary" busy={form.sending}>
            Save
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
