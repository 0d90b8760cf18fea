import type { Config } from "@/lib/config/schema";
import { userOfSession } from "@/lib/db/sessions";
import type { Reader } from "@/lib/db/store";
import { findToken, type TokenRecord } from "@/lib/db/tokens";
import { findUser, type UserRecord } from "@/lib/db/users";
import type { SignIn } from "@/lib/wire/accounts";
import type { Actor } from "@/lib/workflow/grants";
import { actorOf, isVouchedFor } from "./actor";

/** What a request came with. */
export type Credential = { sessionId: string } | { tokenId: string };

/** A person's sessions and tokens are worth no more than the way in which they sign in. */
function mayEnter(user: UserRecord, config: Config): boolean {
  if (user.disabled) return false;
  return user.isService || (user.sso ? isVouchedFor(user, config) : config.signIn.passwords);
}

export function signInOf({ sso, handovers, linkedAt }: UserRecord, token?: TokenRecord): SignIn {
  const account = { handovers: [...(token?.handovers ?? []), ...handovers], linkedAt: linkedAt?.toISOString() };
  return token ? { method: "token", token: token.name, ...account } : { method: sso ? "sso" : "password", ...account };
}

/** Whom a credential stands for at this moment, if anyone. */
export async function holderOf(reader: Reader, config: Config, credential: Credential): Promise<Actor | undefined> {
  const token = "tokenId" in credential ? await findToken(reader, { id: credential.tokenId }) : undefined;
  if (token && token.expiresAt <= new Date()) return undefined;
  const id = "sessionId" in credential ? await userOfSession(reader, credential.sessionId) : token?.userId;
  const user = id === undefined ? undefined : await findUser(reader, { id });
  return user && mayEnter(user, config) ? { ...actorOf(user, config), signIn: signInOf(user, token) } : undefined;
}
