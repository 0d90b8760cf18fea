import { loadActor } from "@/lib/auth/actor";
import type { Config } from "@/lib/config/schema";
import { findInvitation, type Invitation } from "@/lib/db/invitations";
import type { Reader } from "@/lib/db/store";
import { listUsersNamedBy } from "@/lib/db/users";
import { grantsFor, isOperator } from "@/lib/workflow/grants";

/** Admins who are disabled or long absent count too, or whoever reads the log could take their place. */
export async function hasAdmin(reader: Reader, { grants }: Config): Promise<boolean> {
  const users = await listUsersNamedBy(
    reader,
    grants.filter(({ role }) => role === "admin"),
  );
  return users.some((user) => {
    const groups = [...user.groups, ...(user.sso?.groups ?? [])];
    return !user.isService && isOperator({ ...user, grants: grantsFor({ ...user, groups }, grants) });
  });
}

/** An invitation holds only while whoever made it could make it again. */
export async function stillHolds(reader: Reader, config: Config, { issuerId }: Invitation): Promise<boolean> {
  if (issuerId === null) return !(await hasAdmin(reader, config));
  const issuer = await loadActor(reader, config, issuerId);
  return issuer !== undefined && isOperator(issuer);
}

export async function openInvitation(
  reader: Reader,
  config: Config,
  by: { token: string } | { email: string },
): Promise<Invitation | undefined> {
  const invitation = await findInvitation(reader, by);
  // Every link leads to a password.
  if (!invitation || ("token" in by && !config.signIn.passwords)) return undefined;
  return (await stillHolds(reader, config, invitation)) ? invitation : undefined;
}
