import { useRef, useState, type ReactNode } from "react";
import { updateUser } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Choice } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { userUpdateInput } from "@/lib/wire/account-inputs";
import type { ResetLink, UserView } from "@/lib/wire/accounts";
import { GroupChoices } from "./groups";
import { ResetButtons } from "./reset-buttons";
import { ShownOnce } from "./shown-once";

type Props = {
  user: UserView;
  groups: string[];
  passwords: boolean;
  onSaved: () => Promise<void>;
  onClose: () => void;
};

export function UserDialog({ user, groups, passwords, onSaved, onClose }: Props): ReactNode {
  const me = useMe();
  const [link, setLink] = useState<ResetLink>();
  const element = useRef<HTMLFormElement>(null);
  // `user` is the account as it was when the dialog opened. Only what differs from that is this admin's doing.
  const editIn = (data: FormData): unknown => ({
    id: user.id,
    groups: data.getAll("groups"),
    groupsShown: user.groups,
    ...(data.has("disabled") !== user.disabled && { disabled: data.has("disabled") }),
  });
  const form = useForm({
    schema: userUpdateInput,
    read: editIn,
    send: (input) => valueOf(updateUser(input)).then(onSaved),
    onSent: onClose,
  });
  if (link) {
    const lead = link.disabled
      ? "The account is disabled. Once you enable it, this link works once, within a day from now."
      : "Pass this link on. It works once, within a day.";
    return (
      <Dialog title={`${user.name} is reset`} lead={lead} onClose={onClose}>
        <ShownOnce label="Reset link" value={link.url} />
      </Dialog>
    );
  }
  return (
    <Dialog title={`Edit ${user.name}`} lead={user.email} onClose={onClose}>
      <form {...form.props} ref={element} className="space-y-3">
        <GroupChoices known={groups} chosen={user.groups} />
        <div className="border-t pt-3">
          <Choice
            type="checkbox"
            name="disabled"
            label="Disabled"
            hint={user.isService ? "Its tokens stop working." : "They can neither sign in nor use their tokens."}
            defaultChecked={user.disabled}
          />
        </div>
        {!user.isService && user.id !== me.id && (
          <ResetButtons
            user={user}
            passwords={passwords}
            edit={() => (element.current ? editIn(new FormData(element.current)) : { id: user.id })}
            onDone={(made) => onSaved().then(() => (made ? setLink(made) : onClose()))}
          />
        )}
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
