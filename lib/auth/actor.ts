import type { Config } from "@/lib/config/schema";
import type { Reader } from "@/lib/db/store";
import { findUser } from "@/lib/db/users";
import { grantsFor, type Actor } from "@/lib/workflow/grants";

/** The user with the grants that they have at this moment. Undefined if they are disabled or unknown. */
export async function loadActor(reader: Reader, config: Config, id: string): Promise<Actor | undefined> {
  const user = await findUser(reader, { id });
  if (!user || user.disabled) return undefined;
  return { id, name: user.name, email: user.email, groups: user.groups, grants: grantsFor(user, config.grants) };
}
