import type { ReactNode } from "react";
import { z } from "zod";
import { callAuth } from "@/components/api/accounts";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { joinInput, shortestPassword } from "@/lib/wire/account-inputs";

const schema = z.object({
  currentPassword: z.string().min(1, "Your current password is required."),
  newPassword: joinInput.shape.password,
});

export function Password(): ReactNode {
  const me = useMe();
  const form = useForm({
    schema,
    // `revokeOtherSessions` would swap this browser's cookie too, and a request under way would then be signed out.
    send: (input) =>
      callAuth("change-password", input)
        .then(() => callAuth("revoke-other-sessions", {}))
        .then(() => "changed"),
    onSent: (_result, element) => element.reset(),
  });
  if (me.signIn?.method === "sso") {
    return <Notice tone="neutral">You sign in with single sign-on, so you have no password here.</Notice>;
  }
  return (
    <Section
      title="Change your password"
      lead="This signs you out in every other browser. Your API tokens keep working."
    >
      <form {...form.props} className="max-w-sm space-y-3.5">
        <Field label="Email">
          {(control) => <Input {...control} readOnly autoComplete="username" value={me.email} />}
        </Field>
        <Field label="Current password" error={form.errors.currentPassword}>
          {(control) => <Input {...control} name="currentPassword" type="password" autoComplete="current-password" />}
        </Field>
        <Field label="New password" hint={`At least ${shortestPassword} characters.`} error={form.errors.newPassword}>
          {(control) => <Input {...control} name="newPassword" type="password" autoComplete="new-password" />}
        </Field>
        <ErrorNotice error={form.failure} />
        {form.result && <Notice tone="good">Your password is changed.</Notice>}
        <Button type="submit" variant="primary" busy={form.sending}>
          Change password
        </Button>
      </form>
    </Section>
  );
}
