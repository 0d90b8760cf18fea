import { actorOf } from "@/lib/auth/actor";
import { defaultGrants, type Config } from "@/lib/config/schema";
import type { Reader } from "@/lib/db/store";
import { listUsersNamedBy } from "@/lib/db/users";
import type { Stranded } from "@/lib/wire/accounts";
import { grantsWith } from "@/lib/workflow/grants";

/** The file's first grant replaces the built-in ones. These are their members to whom no other grant gives the role. */
export async function findStranded(reader: Reader, config: Config): Promise<Stranded[]> {
  const named = config.grants.flatMap(({ groups }) => groups);
  const dropped = defaultGrants.filter(({ groups }) => !groups.some((group) => named.includes(group)));
  const members = (await listUsersNamedBy(reader, dropped)).filter(({ disabled }) => !disabled);
  return dropped.flatMap(({ role, groups }) =>
    groups.flatMap((group) => {
      const emails = members
        .filter((user) => user.groups.includes(group))
        // By what the grants give, before a service account is held to a requester's role.
        .filter((user) => grantsWith(actorOf({ ...user, isService: false }, config), role).length === 0)
        .map(({ email }) => email);
      return emails.length > 0 ? [{ group, role, emails }] : [];
    }),
  );
}
