import type { Config } from "@/lib/config/schema";
import type { OidcConfig } from "@/lib/config/sign-in";
import type { Reader } from "@/lib/db/store";
import { findUser, listUsersAmong, type UserRecord } from "@/lib/db/users";
import { durationMs } from "@/lib/workflow/duration";
import { grantsFor, type Actor, type Grant } from "@/lib/workflow/grants";

/** One provider answers to `https://id.example` and to `https://id.example/`, so both are stored as the same. */
export const issuerOf = ({ issuer }: OidcConfig): string => new URL(issuer).href;

/** The provider tells of a person only when they sign in, so its word is believed for a limited time. */
export function isVouchedFor({ sso }: UserRecord, { signIn: { oidc } }: Config): boolean {
  if (!sso || !oidc || sso.issuer !== issuerOf(oidc)) return false;
  return Date.now() - sso.at.getTime() < durationMs(oidc.membershipExpiry);
}

const atMostRequester = (grant: Grant): Grant => (grant.role === "viewer" ? grant : { ...grant, role: "requester" });

/** The user with the groups and grants that they have at this moment. */
export function actorOf(user: UserRecord, config: Config): Actor {
  const { id, name, email, isService, sso } = user;
  const groups = [...new Set([...user.groups, ...(sso && isVouchedFor(user, config) ? sso.groups : [])])];
  const grants = grantsFor({ email, groups }, config.grants);
  return { id, name, email, groups, isService, grants: isService ? grants.map(atMostRequester) : grants };
}

/** Undefined if they are disabled or unknown. */
export async function loadActor(reader: Reader, config: Config, id: string): Promise<Actor | undefined> {
  const user = await findUser(reader, { id });
  return user && !user.disabled ? actorOf(user, config) : undefined;
}

// Prisma gives SQLite at most 999 parameters.
const mostIds = 500;

/** By id, without those who are disabled or unknown. */
export async function loadActors(reader: Reader, config: Config, wanted: string[]): Promise<Map<string, Actor>> {
  const ids = [...new Set(wanted)];
  const actors = new Map<string, Actor>();
  for (let i = 0; i < ids.length; i += mostIds) {
    for (const user of await listUsersAmong(reader, { ids: ids.slice(i, i + mostIds), emails: [] }))
      if (!user.disabled) actors.set(user.id, actorOf(user, config));
  }
  return actors;
}
