"use client";

import { useState, type ReactNode } from "react";
import { join } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Doorway } from "@/components/shell/doorway";
import { Button, ButtonLink } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { useHydrated } from "@/components/ui/use-hydrated";
import { joinInput, shortestPassword } from "@/lib/wire/account-inputs";

/** An invitation with no address is the link for the first admin. */
type Props = { token: string; invitation: { email: string | null; isReset: boolean } | null };

const headings = {
  first: { title: "Create the first admin", lead: "You can invite everyone else from Settings." },
  invited: { title: "Create your account", lead: "You have been invited to Countersign." },
  reset: { title: "Choose a new password", lead: "An admin has reset your account. Your API tokens have ended too." },
};

export function Join({ token, invitation: current }: Props): ReactNode {
  // Joining uses the link up and renders this page again, which must not flash "no longer works" on the way out.
  const [invitation] = useState(current);
  const hydrated = useHydrated();
  const form = useForm({
    schema: joinInput,
    read: (data) => ({ token, ...Object.fromEntries(data) }),
    send: (input) => valueOf(join(input)),
    onSent: () => location.replace("/"),
  });

  if (!invitation) {
    return (
      <Doorway
        title="This link no longer works"
        lead="It has been used, or it has expired. Ask an admin for a new one."
      >
        <ButtonLink href="/sign-in" size="large" className="w-full">
          Go to sign-in
        </ButtonLink>
      </Doorway>
    );
  }

  const { email, isReset } = invitation;
  return (
    <Doorway {...headings[isReset ? "reset" : email ? "invited" : "first"]}>
      <form {...form.props} className="space-y-3.5">
        {!isReset && (
          <Field label="Your name" error={form.errors.name}>
            {(control) => <Input {...control} name="name" autoComplete="name" />}
          </Field>
        )}
        <Field label="Email" error={form.errors.email}>
          {(control) => (
            <Input
              {...control}
              type="email"
              autoComplete="username"
              {...(email ? { value: email, readOnly: true } : { name: "email" })}
            />
          )}
        </Field>
        <Field label="Password" hint={`At least ${shortestPassword} characters.`} error={form.errors.password}>
          {(control) => <Input {...control} name="password" type="password" autoComplete="new-password" />}
        </Field>
        <ErrorNotice error={form.failure} />
        <Button
          type="submit"
          variant="primary"
          size="large"
          disabled={!hydrated}
          busy={form.sending}
          className="w-full"
        >
          {isReset ? "Set password" : "Create account"}
        </Button>
      </form>
    </Doorway>
  );
}
