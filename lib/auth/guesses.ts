import { parseCookies } from "better-auth/cookies";
import { admit, refund } from "@/lib/db/rate";
import type { Store } from "@/lib/db/store";
import { clientAddress } from "./client-address";

const windowMs = 60_000;
const perAccount = 10;
const perAddress = 30;

export const knownBrowserCookie = "countersign.known-browser";

/** Given to a browser that has shown the account's password. It opens nothing. */
export const knownBrowserMark = ({ keys }: Store, email: string): string => keys.sign("browser", email.toLowerCase());

export type Guess = { email: string; headers: Headers; trustedProxies: string[] };

function limitsOn(store: Store, { email, headers, trustedProxies }: Guess): [string, number][] {
  const account = email.toLowerCase();
  // A known browser has a count of its own, so that strangers who use up the others cannot lock its owner out.
  if (parseCookies(headers.get("cookie") ?? "").get(knownBrowserCookie) === knownBrowserMark(store, account))
    return [[`password:known:${account}`, perAccount]];
  const address = clientAddress(headers, trustedProxies);
  const byAccount: [string, number] = [`password:account:${account}`, perAccount];
  return address === undefined ? [byAccount] : [[`password:address:${address}`, perAddress], byAccount];
}

/** Counts a try before its password is checked, so that simultaneous ones cannot pass the limit. */
export async function admitGuess(store: Store, guess: Guess): Promise<boolean> {
  for (const [name, limit] of limitsOn(store, guess)) if (!(await admit(store, name, limit, windowMs))) return false;
  return true;
}

export function forgiveGuess(store: Store, guess: Guess): Promise<void> {
  return refund(
    store,
    limitsOn(store, guess).map(([name]) => name),
  );
}
