/**
 * Whether a status is about the spec as it is now. An `observedGeneration` settles that. Without one only the times can
 * tell, and they tell less: they are cut to the second, and a controller that has nothing new to say writes nothing.
 */
import { dig, numberAt, objectAt, objectsAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { conditionListsOf, summaryOf, timesOf } from "./conditions";

const generationKeys = ["observedGeneration", "lastObservedGeneration", "reconciledGeneration", "lastGeneration"];

/** Some operators write the number as a string, and a few write a hash in its place. */
function generationIn(holder: Json | undefined): number[] {
  const value = generationKeys.map((key) => dig(holder, key)).find((each) => each !== undefined);
  if (typeof value === "number") return [value];
  return typeof value === "string" && /^\d+$/.test(value) ? [Number(value)] : [];
}

/** Undefined when the status names no generation. */
export function hasSeenSpec(object: JsonObject): boolean | undefined {
  const status = objectAt(object, "status");
  const named = conditionListsOf(status).flatMap((list) => {
    // A condition that has had no reason to change often keeps an old number, so the summary or the newest counts.
    const all = list.conditions.flatMap(({ source }) => generationIn(source));
    const [ofSummary] = generationIn(summaryOf(list)?.source);
    return all.length > 0 ? [ofSummary ?? all.reduce((a, b) => Math.max(a, b))] : [];
  });
  const observed = [...generationIn(status), ...named];
  const generation = numberAt(object, "metadata", "generation") ?? 0;
  return observed.length > 0 ? observed.every((seen) => seen >= generation) : undefined;
}

/** The object's own summary condition, if it names the spec as it is now. */
export function currentSummary(object: JsonObject): JsonObject | undefined {
  const own = conditionListsOf(objectAt(object, "status")).find(({ place }) => place === "");
  const source = own && summaryOf(own)?.source;
  const generation = numberAt(object, "metadata", "generation") ?? 0;
  return generationIn(source).some((seen) => seen >= generation) ? source : undefined;
}

const latest = (times: number[]): number | undefined =>
  times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : undefined;

function writeTimes(object: JsonObject, field: "spec" | "status"): number[] {
  return objectsAt(object, "metadata", "managedFields")
    .filter((entry) => dig(entry, "fieldsV1", `f:${field}`) !== undefined)
    .map((entry) => Date.parse(textAt(entry, "time") ?? ""))
    .filter(Number.isFinite);
}

const clockSkewMs = 60_000;

/** When the spec was changed, if the status has not been written since. A write in the same second counts as since. */
export function unansweredSince(object: JsonObject, changedAt: number | undefined): number | undefined {
  if (numberAt(object, "metadata", "generation") === 1) return undefined;
  const statusWrites = writeTimes(object, "status");
  // A condition's time alone says when it last flipped, which is too little to accuse it when no change is known of.
  if (changedAt === undefined && statusWrites.length === 0) return undefined;
  const stamped = latest(writeTimes(object, "spec"));
  // The API server's stamp for the same write is better, being from the clock that stamps the status.
  const changed =
    stamped !== undefined && Math.abs(stamped - (changedAt ?? stamped)) < clockSkewMs ? stamped : changedAt;
  const conditions = conditionListsOf(objectAt(object, "status")).flatMap((list) => list.conditions);
  const written = latest([...statusWrites, ...conditions.flatMap(timesOf)]);
  if (changed === undefined || written === undefined) return undefined;
  return Math.floor(written / 1000) < Math.floor(changed / 1000) ? changed : undefined;
}
