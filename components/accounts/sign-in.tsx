"use client";

import type { ReactNode } from "react";
import { z } from "zod";
import { callAuth } from "@/components/api/accounts";
import { Doorway } from "@/components/shell/doorway";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";
import { ErrorNotice } from "@/components/ui/notice";
import { useForm } from "@/components/ui/use-form";
import { useHydrated } from "@/components/ui/use-hydrated";
import { emailSchema } from "@/lib/wire/account-inputs";
import type { DemoAccount } from "@/lib/wire/accounts";
import { DemoAccounts } from "./demo-accounts";

const credentials = z.object({ email: emailSchema, password: z.string().min(1, "Your password is required.") });

export function SignIn({ next, demoAccounts }: { next: string; demoAccounts: DemoAccount[] }): ReactNode {
  const hydrated = useHydrated();
  const enter = (): void => location.replace(next);
  const form = useForm({ schema: credentials, send: (input) => callAuth("sign-in/email", input), onSent: enter });
  const isDemo = demoAccounts.length > 0;

  return (
    <Doorway
      title="Sign in"
      lead={isDemo ? "This is the demo. Choose who to be." : "No account yet? Ask an admin for an invitation."}
    >
      {isDemo && <DemoAccounts accounts={demoAccounts} onSignedIn={enter} />}
      <form {...form.props} className="space-y-3.5">
        <Field label="Email" error={form.errors.email}>
          {(control) => <Input {...control} name="email" type="email" autoComplete="username" />}
        </Field>
        <Field label="Password" error={form.errors.password}>
          {(control) => <Input {...control} name="password" type="password" autoComplete="current-password" />}
        </Field>
        <ErrorNotice error={form.failure} />
        <Button
          type="submit"
          variant={isDemo ? "plain" : "primary"}
          size="large"
          disabled={!hydrated}
          busy={form.sending}
          className="w-full"
        >
          Sign in
        </Button>
      </form>
    </Doorway>
  );
}
