import type { BetterAuthOptions } from "better-auth";
import { APIError, createAuthMiddleware, getSessionFromCtx } from "better-auth/api";
import type { Config } from "@/lib/config/schema";
import { appendAudit } from "@/lib/db/audit";
import { refund } from "@/lib/db/rate";
import { deleteSession } from "@/lib/db/sessions";
import { transaction, type Store } from "@/lib/db/store";
import { findPasswordHash, findUser } from "@/lib/db/users";
import { clientAddress } from "./client-address";
import { signInOf } from "./credential";
import { recordFailure } from "./failures";
import { admitGuess, knownBrowser, knownBrowserMark, type Guess } from "./guesses";

type Context = Parameters<typeof getSessionFromCtx>[0];

export const passwordsAreOff = "Passwords are switched off. Everyone signs in with single sign-on.";

/** What Countersign adds to better-auth's handling of passwords: the switch, the limits and the audit entries. */
export function passwordHooks(store: Store, config: () => Config): Pick<BetterAuthOptions, "hooks" | "databaseHooks"> {
  // By request. A new password changes which counts apply, so they cannot be worked out again afterwards.
  const counted = new WeakMap<object, string[]>();

  async function guessIn(context: Context): Promise<Guess | undefined> {
    const { path, body, headers = new Headers() } = context;
    if (path !== "/sign-in/email" && path !== "/change-password") return undefined;
    const email: unknown = path === "/sign-in/email" ? body?.email : (await getSessionFromCtx(context))?.user.email;
    return typeof email === "string" ? { email, headers, trustedProxies: config().signIn.trustedProxies } : undefined;
  }

  const before = createAuthMiddleware(async (context) => {
    const guess = await guessIn(context);
    if (!guess) return;
    if (!config().signIn.passwords) throw new APIError("FORBIDDEN", { message: passwordsAreOff });
    const names = await admitGuess(store, guess);
    if (!names)
      throw new APIError("TOO_MANY_REQUESTS", { message: "Too many wrong passwords. Try again in a minute." });
    counted.set(context.context, names);
  });

  const after = createAuthMiddleware(async (context) => {
    const guess = await guessIn(context);
    if (!guess) return;
    const { email, headers, trustedProxies } = guess;
    const { returned, authCookies } = context.context;
    if (returned instanceof Error) {
      const address = clientAddress(headers, trustedProxies);
      return recordFailure(store, { method: "password", email, address, why: returned.message });
    }
    await refund(store, counted.get(context.context) ?? []);
    const attributes = { ...authCookies.sessionToken.attributes, maxAge: knownBrowser.lastsMs / 1000 };
    context.setCookie(knownBrowser.cookie, await knownBrowserMark(store, email), attributes);
    if (context.path !== "/change-password") return;
    await transaction(store, async (tx) =>
      appendAudit(tx, { action: "user.password-changed", actor: (await findUser(tx, { email })) ?? null }),
    );
  });

  /** Checking a password is slow, and an admin may have disabled or reset the account meanwhile. */
  async function confirmSession({ id, userId }: { id: string; userId: string }): Promise<void> {
    const confirmed = await transaction(store, async (tx) => {
      const user = await findUser(tx, { id: userId });
      const isOpen = user && !user.disabled && (await findPasswordHash(tx, user.email)) !== undefined;
      if (isOpen) await appendAudit(tx, { action: "user.signed-in", actor: user, details: { signIn: signInOf(user) } });
      else await deleteSession(tx, id);
      return isOpen;
    });
    if (!confirmed) throw disabled();
  }

  async function refuseDisabled({ userId }: { userId: string }): Promise<void> {
    if ((await findUser(store, { id: userId }))?.disabled !== false) throw disabled();
  }

  return {
    hooks: { before, after },
    databaseHooks: { session: { create: { before: refuseDisabled, after: confirmSession } } },
  };
}

function disabled(): APIError {
  return new APIError("FORBIDDEN", { message: "This account is disabled. Ask an admin." });
}
