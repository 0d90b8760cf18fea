import { z } from "zod";
import { repositoriesFor, type TrackedRef } from "@/lib/config/schema";
import { findChange } from "@/lib/db/changes";
import { readTracking } from "@/lib/db/tracking";
import { clusterNameSchema, namespaceSchema } from "@/lib/kube/names";
import { parseInput } from "@/lib/plan/problem";
import type { Caller } from "@/lib/services/app";
import type { RepositoryList, TrackedRefList, TrackedRefView } from "@/lib/wire/stacks";
import { seenIn } from "@/lib/workflow/change";
import { hasRole, hasRoleIn } from "@/lib/workflow/grants";
import { requireRole } from "@/lib/workflow/places";

export const trackedInput = z.strictObject({ cluster: clusterNameSchema.optional() });
const withheld = "This commit could not be planned. Preview it as a request of your own to see why.";

async function viewOf({ store, actor }: Caller, tracked: TrackedRef): Promise<TrackedRefView> {
  const { cluster, namespace, stack, source, chart, owner } = tracked;
  const { commit, checkedAt, changeId, error } = await readTracking(store, tracked);
  const change = changeId === undefined ? undefined : await findChange(store, changeId);
  const seesAsOwner = actor.email === owner || hasRole(actor, "viewer", { cluster });
  return {
    cluster,
    namespace,
    stack,
    source,
    chart,
    owner,
    commit,
    checkedAt,
    changeId: change && hasRoleIn(actor, "viewer", seenIn(change)) ? change.id : undefined,
    error: error?.fromPlanning && !seesAsOwner ? withheld : error?.message,
  };
}

export async function listTracked(caller: Caller, input: unknown): Promise<TrackedRefList> {
  const { cluster } = parseInput(trackedInput, input);
  const visible = caller
    .config()
    .tracked.filter((tracked) => (!cluster || tracked.cluster === cluster) && hasRole(caller.actor, "viewer", tracked));
  return { items: await Promise.all(visible.map((tracked) => viewOf(caller, tracked))) };
}

export const placeInput = z.strictObject({ cluster: clusterNameSchema, namespace: namespaceSchema });

export function listRepositories({ actor, config }: Caller, input: unknown): RepositoryList {
  const place = parseInput(placeInput, input);
  requireRole(actor, "requester", place);
  const urls = new Set(repositoriesFor(config().repositories, place).map(({ url }) => url));
  return { items: [...urls].map((url) => ({ url })) };
}
