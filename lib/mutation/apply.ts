import { isJsonObject, jsonEqual, type Json, type JsonObject } from "@/lib/kube/json";
import { RuleFailure } from "./fault";
import { requireSameIdentity } from "./identity";
import { printLocation } from "./location";
import { keepingMarker } from "./marker";
import { merge, newItem, type Merging } from "./merge";
import { selects } from "./merge-keys";
import { overlay, swap } from "./replace";
import type { Mutation, Rule } from "./rule";
import type { Run } from "./run";
import { walk, type Place } from "./walk";

function writtenAt(place: Place, { action, location }: Mutation, template: Json, merging: Merging): Json | undefined {
  const { current, path, keys } = place;
  const last = location.at(-1);
  if (template === null) return action === "merge" || last === undefined ? current : undefined;
  if ((keys || last === undefined) && !isJsonObject(template)) throw new RuleFailure("The template must give a map.");
  if (action === "merge") {
    return keys && !current ? newItem(keys, template, path, merging) : merge(current, template, path, merging);
  }
  if (last === undefined) return overlay(current, template);
  if (typeof last === "string" || !isJsonObject(template)) return swap(template);
  const item = swap({ ...keys, ...template }) ?? null;
  // The next pass would find the item missing, and add it again.
  if (!selects(last, item)) throw new RuleFailure("The template changes the key that the location selects by.");
  return item;
}

function applyMutation(object: JsonObject, mutation: Mutation, run: Run, merging: Merging): JsonObject {
  const write = (place: Place): Json | undefined => {
    const { current } = place;
    if (mutation.action === "merge" && current !== undefined && typeof current !== "object") return current;
    const next = writtenAt(place, mutation, mutation.template(run.scope(object, place.visible)), merging);
    return jsonEqual(next, current) ? current : next;
  };
  const root = { path: [], current: object, visible: { value: run.visible(object), item: null } };
  const result = walk(root, mutation.location, { budget: run.budget, write });
  if (result === object || !isJsonObject(result)) return object;
  requireSameIdentity(object, result);
  return keepingMarker(object, result);
}

/** The object after each of the rule's mutations in turn. */
export function applyRule(input: JsonObject, rule: Rule, run: Run, stored: Merging["stored"]): JsonObject {
  const merging: Merging = {
    budget: run.budget,
    ownedByOthers: (path) => run.context.ownedByOthers?.(path) ?? false,
    stored,
  };
  return rule.mutations.reduce((object, mutation, i) => {
    try {
      return applyMutation(object, mutation, run, merging);
    } catch (error) {
      if (!(error instanceof RuleFailure)) throw error;
      const where = mutation.location.length > 0 ? `, at ${printLocation(mutation.location)}` : "";
      throw new RuleFailure(`Mutation ${i + 1}${where}: ${error.message}`);
    }
  }, input);
}
