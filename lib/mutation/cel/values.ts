import { celList, celMap, celType, isCelList, isCelMap, isCelUint, objectType, type CelValue } from "@bufbuild/cel";
import { isJsonObject, member, type Json, type JsonObject } from "@/lib/kube/json";
import { RuleFailure } from "@/lib/mutation/fault";
import { charactersInStep, limits, spend, type Budget } from "@/lib/mutation/limits";

/** What CEL sees of a Secret's value. It is no text, so no function can turn it into something to write. */
export const hidden: CelValue = objectType("hidden");

export function hiddenValueUsed(): RuleFailure {
  return new RuleFailure("A rule cannot read a Secret's values, only its keys.");
}

/** An expression reads a few fields of an object, so a field is converted only when it is asked for. */
class Fields implements ReadonlyMap<string, CelValue> {
  #all: Map<string, CelValue> | undefined;

  constructor(
    private readonly object: JsonObject,
    private readonly toCel: (value: Json) => CelValue,
  ) {}

  get(key: unknown): CelValue | undefined {
    const value = typeof key === "string" ? member(this.object, key) : undefined;
    return value === undefined ? undefined : this.toCel(value);
  }
  has(key: string): boolean {
    return member(this.object, key) !== undefined;
  }
  get size(): number {
    return this.#whole().size;
  }
  keys(): MapIterator<string> {
    return this.#whole().keys();
  }
  values(): MapIterator<CelValue> {
    return this.#whole().values();
  }
  entries(): MapIterator<[string, CelValue]> {
    return this.#whole().entries();
  }
  [Symbol.iterator](): MapIterator<[string, CelValue]> {
    return this.entries();
  }
  forEach(visit: (value: CelValue, key: string, map: ReadonlyMap<string, CelValue>) => void): void {
    this.#whole().forEach(visit);
  }

  #whole(): Map<string, CelValue> {
    return (this.#all ??= new Map(
      Object.entries(this.object).flatMap(([key, value]) => (value === undefined ? [] : [[key, this.toCel(value)]])),
    ));
  }
}

/** Remembers what it has converted, since an object shares nearly all its parts with its earlier versions. */
export function celConverter(hiddenText: string): (value: Json) => CelValue {
  const converted = new WeakMap<object, CelValue>();
  return function toCel(value: Json): CelValue {
    if (value === hiddenText) return hidden;
    if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
    if (typeof value !== "object" || value === null) return value;
    const result =
      converted.get(value) ?? (isJsonObject(value) ? celMap(new Fields(value, toCel)) : celList(value.map(toCel)));
    converted.set(value, result);
    return result;
  };
}

export function fromCel(value: CelValue, budget: Budget, depth = 0): Json {
  spend(budget, typeof value === "string" ? 1 + value.length / charactersInStep : 1);
  if (depth > limits.valueDepth) throw new RuleFailure(`The result is nested deeper than ${limits.valueDepth} levels.`);
  if (value === hidden) throw hiddenValueUsed();
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value === "number") {
    if (Number.isFinite(value)) return value;
    throw new RuleFailure(`The result is ${value}, which JSON cannot hold.`);
  }
  if (isCelUint(value)) return fromCel(value.value, budget, depth);
  if (isCelList(value)) return Array.from(value, (item) => fromCel(item, budget, depth + 1));
  if (!isCelMap(value)) {
    throw new RuleFailure(`The result has the type ${celType(value).name}, which JSON lacks. Wrap it in string().`);
  }
  return Object.fromEntries(
    Array.from(value, ([key, inner]) => {
      if (typeof key !== "string") throw new RuleFailure("The result is a map with a key that is not text.");
      spend(budget, key.length / charactersInStep);
      return [key, fromCel(inner, budget, depth + 1)];
    }),
  );
}
