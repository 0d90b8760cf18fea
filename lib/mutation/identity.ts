import { dig, jsonEqual, type JsonObject } from "@/lib/kube/json";
import { RuleFailure, type Fault } from "./fault";
import type { Location } from "./location";
import type { WrittenMutation } from "./schema";

const identityFields = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

function refusal(field: string[]): string {
  return `No rule may change ${field.join(".")}.`;
}

/** What can be seen without an object. The paths start inside the mutation. */
export function identityFaults({ action, template }: WrittenMutation, location: Location): Fault[] {
  if (action === "replace" && location.length === 1 && location[0] === "metadata") {
    return [{ path: ["location"], message: "No rule may swap the whole of metadata, which holds the name." }];
  }
  return identityFields.flatMap((field) => {
    if (!field.every((name, i) => i >= location.length || location[i] === name)) return [];
    const rest = field.slice(location.length);
    if (rest.length === 0) return [{ path: ["location"], message: refusal(field) }];
    return dig(template, ...rest) === undefined ? [] : [{ path: ["template", ...rest], message: refusal(field) }];
  });
}

export function requireSameIdentity(before: JsonObject, after: JsonObject): void {
  const changed = identityFields.find((field) => !jsonEqual(dig(before, ...field), dig(after, ...field)));
  if (changed) throw new RuleFailure(refusal(changed));
}
