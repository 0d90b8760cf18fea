import { loadActor } from "@/lib/auth/actor";
import { appendAudit } from "@/lib/db/audit";
import { listInvitations } from "@/lib/db/invitations";
import { transaction } from "@/lib/db/store";
import { findUser, listUsers, saveUser } from "@/lib/db/users";
import type { Caller } from "@/lib/services/app";
import { userUpdateInput } from "@/lib/wire/account-inputs";
import type { Directory, UserView } from "@/lib/wire/accounts";
import { parseInput, Problem } from "@/lib/wire/problem";
import { grantsFor, isOperator } from "@/lib/workflow/grants";
import { requireOperator } from "./operator";

export async function describeDirectory({ store, config, actor }: Caller): Promise<Directory> {
  requireOperator(actor);
  return {
    users: await listUsers(store),
    invitations: (await listInvitations(store)).flatMap(({ id, email, groups, expiresAt }) =>
      email === null ? [] : { id, email, groups, expiresAt: expiresAt.toISOString() },
    ),
    groups: [...new Set(config().grants.flatMap(({ groups }) => groups))],
  };
}

export async function updateUser({ store, config, actor }: Caller, input: unknown): Promise<UserView> {
  requireOperator(actor);
  const { id, groups, disabled } = parseInput(userUpdateInput, input);
  return transaction(store, async (tx) => {
    // Asked again under the lock, or two admins who disable each other at once would leave none.
    requireOperator(await loadActor(tx, config(), actor.id));
    const before = await findUser(tx, { id });
    if (!before) throw new Problem("not-found", "There is no such user.");
    const user = { ...before, groups: groups ?? before.groups, disabled: disabled ?? before.disabled };
    if (id === actor.id && (user.disabled || !isOperator({ ...user, grants: grantsFor(user, config().grants) }))) {
      throw new Problem("forbidden", "You cannot take away your own admin role. Ask another admin.");
    }
    await saveUser(tx, user);
    const summary = `${user.email} is ${user.disabled ? "disabled" : "enabled"}, in the groups: ${user.groups.join(", ") || "none"}`;
    const details = { summary, userId: id, groupsBefore: before.groups, groups: user.groups, disabled: user.disabled };
    await appendAudit(tx, { action: "user.updated", actor, details });
    return user;
  });
}
