import { namespaceOf, type Intent } from "@/lib/intents/intent";
import type { Draft } from "@/lib/plan/plan";
import { Problem } from "@/lib/wire/problem";
import { describePlace, hasRole, type Actor, type Place, type Role } from "./grants";

/** Where a plan is requested and everywhere that it writes. Seeing or approving it takes a grant on all of them. */
export function placesOf(intent: Intent, plan: Draft): Place[] {
  const namespaces = new Set([namespaceOf(intent), ...plan.steps.map(({ target }) => target.namespace)]);
  const written = [...namespaces].map((namespace) => ({ cluster: intent.cluster, namespace }));
  return distinctPlaces([...written, ...(plan.copiesFrom ?? [])]);
}

export function distinctPlaces(places: Place[]): Place[] {
  return [...new Map(places.map((place) => [`${place.cluster}/${place.namespace ?? ""}`, place])).values()];
}

export function requireRole(actor: Actor, role: Role, place: Place): void {
  if (!hasRole(actor, role, place)) {
    throw new Problem("forbidden", `This takes the ${role} role on ${describePlace(place)}. Ask an admin for a grant.`);
  }
}
