import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { returnPath } from "@/components/accounts/return-path";
import { SignIn } from "@/components/accounts/sign-in";
import { currentMe, demoAccounts, waysToSignIn } from "@/lib/services/web/pages";
import { describeSsoRefusal } from "@/lib/wire/sso-refusals";

export const metadata: Metadata = { title: "Sign in" };

type Props = { searchParams: Promise<{ next?: string | string[]; error?: string | string[] }> };

export default async function SignInPage({ searchParams }: Props): Promise<ReactNode> {
  const query = await searchParams;
  const next = returnPath(query.next);
  if (await currentMe()) redirect(next);
  return (
    <SignIn
      next={next}
      ways={await waysToSignIn()}
      refusal={describeSsoRefusal(query.error)}
      demoAccounts={await demoAccounts()}
    />
  );
}
