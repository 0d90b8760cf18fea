import { actorOf, isVouchedFor } from "@/lib/auth/actor";
import type { Config } from "@/lib/config/schema";
import { appendAudit } from "@/lib/db/audit";
import { deleteInvitationsBy, listInvitations } from "@/lib/db/invitations";
import { listUsers, saveUser, type UserRecord } from "@/lib/db/users";
import type { Caller } from "@/lib/services/app";
import { userUpdateInput } from "@/lib/wire/account-inputs";
import type { Directory, InvitationView, UserView } from "@/lib/wire/accounts";
import { parseInput, Problem } from "@/lib/wire/problem";
import { isOperator } from "@/lib/workflow/grants";
import { signInMethods } from "./me";
import { stillHolds } from "./open-invitation";
import { asOperator, requireOperator, requireUser } from "./operator";

export function userView(user: UserRecord, config: Config): UserView {
  const { id, name, email, groups, disabled, isService, sso } = user;
  return {
    ...{ id, name, email, groups, disabled, isService },
    createdAt: user.createdAt.toISOString(),
    sso: sso ? { groups: sso.groups, at: sso.at.toISOString(), lapsed: !isVouchedFor(user, config) } : undefined,
  };
}

export async function describeDirectory({ store, config, actor }: Caller): Promise<Directory> {
  requireOperator(actor);
  const invitations: InvitationView[] = [];
  for (const invitation of await listInvitations(store)) {
    const { id, email, purpose, groups, expiresAt } = invitation;
    if (email !== null && (await stillHolds(store, config(), invitation)))
      invitations.push({ id, email, purpose, groups, expiresAt: expiresAt.toISOString() });
  }
  return {
    users: (await listUsers(store)).map((user) => userView(user, config())),
    invitations,
    groups: [...new Set(config().grants.flatMap(({ groups }) => groups))],
    methods: signInMethods(config()),
  };
}

export async function updateUser(caller: Caller, input: unknown): Promise<UserView> {
  const { config, actor } = caller;
  const { id, groups, disabled } = parseInput(userUpdateInput, input);
  return asOperator(caller, async (tx) => {
    const before = await requireUser(tx, id);
    const user = { ...before, groups: groups ?? before.groups, disabled: disabled ?? before.disabled };
    if (user.disabled || !isOperator(actorOf(user, config()))) {
      if (id === actor.id)
        throw new Problem("forbidden", "You cannot take away your own admin role. Ask another admin.");
      // Their links would otherwise work again if they got the role back.
      await deleteInvitationsBy(tx, id);
    }
    await saveUser(tx, user);
    const summary = `${user.email} is ${user.disabled ? "disabled" : "enabled"}, in the groups: ${user.groups.join(", ") || "none"}`;
    const details = { summary, userId: id, groupsBefore: before.groups, groups: user.groups, disabled: user.disabled };
    await appendAudit(tx, { action: "user.updated", actor, details });
    return userView(user, config());
  });
}
