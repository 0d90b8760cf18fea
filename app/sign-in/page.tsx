import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { returnPath } from "@/components/accounts/return-path";
import { SignIn } from "@/components/accounts/sign-in";
import { currentMe, demoAccounts } from "@/lib/services/web/pages";

export const metadata: Metadata = { title: "Sign in" };

type Props = { searchParams: Promise<{ next?: string | string[] }> };

export default async function SignInPage({ searchParams }: Props): Promise<ReactNode> {
  const next = returnPath((await searchParams).next);
  if (await currentMe()) redirect(next);
  return <SignIn next={next} demoAccounts={await demoAccounts()} />;
}
