import { objectAt, objectsAt, type JsonObject } from "./json";
import { milliOf } from "./quantity";

/** Thousandths of each resource. */
export type Amounts = Map<string, number>;

export function amountsOf(quantities: JsonObject): Amounts {
  return new Map(Object.entries(quantities).map(([resource, quantity]) => [resource, milliOf(quantity) ?? 0]));
}

function combine(a: Amounts, b: Amounts, how: (a: number, b: number) => number): Amounts {
  return new Map([...a.keys(), ...b.keys()].map((key) => [key, how(a.get(key) ?? 0, b.get(key) ?? 0)]));
}

export function plus(a: Amounts, b: Amounts, times = 1): Amounts {
  return combine(a, b, (x, y) => x + y * times);
}

export function containersOf(spec: JsonObject | undefined): JsonObject[] {
  return ["initContainers", "containers", "ephemeralContainers"].flatMap((list) => objectsAt(spec, list));
}

type Side = "requests" | "limits";

/** A Pod's missing request becomes its limit, and only then does a LimitRange fill in. A template shows neither. */
export function containerAmounts(container: JsonObject, side: Side, limitRanges: JsonObject[] = []): Amounts {
  const defaults = limitRanges
    .flatMap((range) => objectsAt(range, "spec", "limits"))
    .filter(({ type }) => type === "Container")
    .flatMap((limit) => [objectAt(limit, "default"), side === "requests" ? objectAt(limit, "defaultRequest") : {}]);
  const own = [objectAt(container, "resources", "limits"), objectAt(container, "resources", side)];
  return new Map([...defaults, ...own].flatMap((quantities) => [...amountsOf(quantities)]));
}

/** What the scheduler and a quota count for one Pod. Init containers run one at a time, and sidecars keep running. */
export function podAmounts(spec: JsonObject | undefined, side: Side, limitRanges: JsonObject[] = []): Amounts {
  let running: Amounts = new Map();
  let peak: Amounts = new Map();
  for (const container of objectsAt(spec, "initContainers")) {
    const withIt = plus(running, containerAmounts(container, side, limitRanges));
    if (container.restartPolicy === "Always") running = withIt;
    peak = combine(peak, withIt, Math.max);
  }
  for (const container of objectsAt(spec, "containers")) {
    running = plus(running, containerAmounts(container, side, limitRanges));
  }
  const total = new Map([...combine(peak, running, Math.max), ...amountsOf(objectAt(spec, "resources", side))]);
  return plus(total, amountsOf(objectAt(spec, "overhead")));
}
