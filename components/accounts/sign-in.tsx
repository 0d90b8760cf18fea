"use client";

import type { ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { Doorway } from "@/components/shell/doorway";
import { buttonClasses } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { DemoAccount, SignInMethods } from "@/lib/wire/accounts";
import { DemoAccounts } from "./demo-accounts";
import { PasswordForm } from "./password-form";

type Props = { next: string; ways: SignInMethods & { url: string }; refusal?: string; demoAccounts: DemoAccount[] };

export function SignIn({ next, ways: { passwords, sso, url }, refusal, demoAccounts }: Props): ReactNode {
  const enter = (): void => location.replace(next);
  const isDemo = demoAccounts.length > 0;
  const lead = sso ? "Use your organisation's account." : "No account yet? Ask an admin for an invitation.";

  return (
    <Doorway title="Sign in" lead={isDemo ? "This is the demo. Choose who to be." : lead}>
      <div className="space-y-4">
        {refusal && <Notice tone="bad">{refusal}</Notice>}
        {isDemo && <DemoAccounts accounts={demoAccounts} onSignedIn={enter} />}
        {sso && (
          <a
            href={`${url}/api/auth/sso?${new URLSearchParams({ next })}`}
            className={twMerge(buttonClasses({ variant: "primary", size: "large" }), "flex")}
          >
            <span className="truncate">Continue with {sso}</span>
          </a>
        )}
        {passwords && <PasswordForm isOnlyWay={!isDemo && !sso} onSignedIn={enter} />}
      </div>
    </Doorway>
  );
}
