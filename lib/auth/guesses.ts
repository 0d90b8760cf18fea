import { parseCookies } from "better-auth/cookies";
import { admit } from "@/lib/db/rate";
import type { Store } from "@/lib/db/store";
import { findPasswordHash } from "@/lib/db/users";
import { clientAddress } from "./client-address";

const windowMs = 60_000;
const perAccount = 10;
const perAddress = 30;

export const knownBrowser = { cookie: "countersign.known-browser", lastsMs: 365 * 86_400_000 };

/** Given to a browser that has shown the account's password, and void once that changes. It opens nothing. */
export async function knownBrowserMark(store: Store, email: string): Promise<string> {
  const account = email.toLowerCase();
  return store.keys.sign("browser", JSON.stringify([account, await findPasswordHash(store, account)]));
}

export type Guess = { email: string; headers: Headers; trustedProxies: string[] };

async function limitsOn(store: Store, { email, headers, trustedProxies }: Guess): Promise<[string, number][]> {
  const mark = parseCookies(headers.get("cookie") ?? "").get(knownBrowser.cookie);
  // Known browsers have a count of their own, so that strangers who use up the others cannot lock the owner out.
  if (mark && mark === (await knownBrowserMark(store, email))) return [[`password:known:${mark}`, perAccount]];
  const address = clientAddress(headers, trustedProxies);
  const byAccount: [string, number] = [`password:account:${email.toLowerCase()}`, perAccount];
  return address === undefined ? [byAccount] : [[`password:address:${address}`, perAddress], byAccount];
}

/**
 * Counts a try before its password is checked, so that simultaneous ones cannot pass the limit. Answers with the names
 * that it was counted under, or with undefined past a limit.
 */
export async function admitGuess(store: Store, guess: Guess): Promise<string[] | undefined> {
  const limits = await limitsOn(store, guess);
  for (const [name, limit] of limits) if (!(await admit(store, name, limit, windowMs))) return undefined;
  return limits.map(([name]) => name);
}
