import { loadActor } from "@/lib/auth/actor";
import { holderOf } from "@/lib/auth/credential";
import type { Reader } from "@/lib/db/store";
import type { Caller } from "@/lib/services/app";
import type { Actor } from "@/lib/workflow/grants";

/** The caller as they are now. Undefined once they are disabled, or their session or token has ended. */
export function currentActor(reader: Reader, { config, actor, credential }: Caller): Promise<Actor | undefined> {
  return credential ? holderOf(reader, config(), credential) : loadActor(reader, config(), actor.id);
}
