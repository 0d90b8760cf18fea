import { headers } from "next/headers";
import { connection } from "next/server";
import { demoAccounts as seededAccounts } from "@/lib/services/accounts/demo";
import { openInvitation } from "@/lib/services/accounts/join";
import { describeMe } from "@/lib/services/accounts/me";
import type { App } from "@/lib/services/app";
import { currentApp } from "@/lib/services/server";
import type { DemoAccount, Me } from "@/lib/wire/accounts";
import { callerOfCookie } from "./authenticate";

/** Waits for a real request, so that a build never opens the database. */
async function appOfRequest(): Promise<App> {
  await connection();
  return currentApp();
}

export async function currentMe(): Promise<Me | null> {
  const caller = await callerOfCookie(await appOfRequest(), await headers());
  return caller ? describeMe(caller) : null;
}

export async function demoAccounts(): Promise<DemoAccount[]> {
  return (await appOfRequest()).settings.demo ? seededAccounts : [];
}

export async function invitationAt(token: string): Promise<{ email: string | null } | null> {
  const invitation = await openInvitation((await appOfRequest()).store, token);
  return invitation ? { email: invitation.email } : null;
}
