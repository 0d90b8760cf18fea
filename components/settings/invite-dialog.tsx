import { useState, type ReactNode } from "react";
import { inviteUser } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Choice, Input } from "@/components/ui/inputs";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { invitationInput } from "@/lib/wire/account-inputs";
import type { SignInMethods } from "@/lib/wire/accounts";
import { GroupChoices } from "./groups";
import { ShownOnce } from "./shown-once";

type Props = { groups: string[]; methods: SignInMethods; onInvited: () => void; onClose: () => void };

export function InviteDialog({ groups, methods, onInvited, onClose }: Props): ReactNode {
  const [method, setMethod] = useState(methods.sso ? "sso" : "password");
  const form = useForm({
    schema: invitationInput,
    read: (data) => ({ email: data.get("email"), groups: data.getAll("groups"), method }),
    send: (input) => valueOf(inviteUser(input)),
    onSent: onInvited,
  });
  return (
    <Dialog
      title="Invite a user"
      lead={
        method === "sso"
          ? "No email is sent. They get these groups if they sign in within seven days."
          : "No email is sent. You get a link to pass on, and it works once."
      }
      onClose={onClose}
    >
      {form.result ? (
        method === "sso" ? (
          <div className="space-y-3">
            <Notice tone="good">They can now sign in at {form.result.url}</Notice>
            <DialogButtons dismiss="Done" />
          </div>
        ) : (
          <ShownOnce label="Invitation link" value={form.result.url} />
        )
      ) : (
        <form {...form.props} className="space-y-3">
          <Field label="Email" error={form.errors.email}>
            {(control) => <Input {...control} name="email" type="email" autoComplete="off" />}
          </Field>
          {methods.sso && methods.passwords && (
            <fieldset>
              <legend className="font-medium">Signs in with</legend>
              {Object.entries({ sso: "Single sign-on", password: "A password" }).map(([value, label]) => (
                <Choice
                  key={value}
                  type="radio"
                  name="method"
                  label={label}
                  checked={method === value}
                  onChange={() => setMethod(value)}
                />
              ))}
            </fieldset>
          )}
          <GroupChoices known={groups} />
          <ErrorNotice error={form.failure} />
          <DialogButtons>
            <Button type="submit" variant="primary" busy={form.sending}>
              {method === "sso" ? "Invite" : "Create the link"}
            </Button>
          </DialogButtons>
        </form>
      )}
    </Dialog>
  );
}
