/**
 * The parts of a CRD's schema that are programs: RE2 patterns and the CEL of `x-kubernetes-validations`. Both run on the
 * metered CEL of mutation rules. That lacks Kubernetes' own libraries and types, so a rule counts as broken only when it
 * plainly gives false. One that fails, costs too much, or compares with `oldSelf` is left to the cluster.
 */
import { celList, celMap, type CelValue } from "@bufbuild/cel";
import { LRUCache } from "lru-cache";
import { dig, isJsonObject, objectAt, objectsAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { compileExpression } from "@/lib/mutation/cel/expression";
import { RuleFailure } from "@/lib/mutation/fault";
import { spend, type Budget } from "@/lib/mutation/limits";

const compiled = new LRUCache<string, ReturnType<typeof compileExpression>>({ max: 1000 });

/** An object pays once for parsing each rule, cached or not, so that its verdict is the same on every replica. */
const paidFor = new WeakMap<Budget, Set<string>>();

function evaluate(source: string, variables: Record<string, CelValue>, budget: Budget): Json | undefined {
  const paid = paidFor.get(budget) ?? new Set();
  spend(budget, paid.has(source) ? 50 : 1000 + 10 * source.length);
  paidFor.set(budget, paid.add(source));
  const expression = compiled.get(source) ?? compileExpression(source, Object.keys(variables));
  compiled.set(source, expression);
  return typeof expression === "function" ? expression({ variables, budget }) : undefined;
}

function unlessItFails<Result>(budget: Budget, work: () => Result): Result | undefined {
  try {
    return budget.steps > 0 ? work() : undefined;
  } catch (error) {
    if (error instanceof RuleFailure) return undefined;
    throw error;
  }
}

/** Undefined if that cannot be told. */
export function matchesPattern(text: string, pattern: string, budget: Budget): boolean | undefined {
  const result = unlessItFails(budget, () => evaluate("text.matches(pattern)", { text, pattern }, budget));
  return typeof result === "boolean" ? result : undefined;
}

const reserved =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const escapes = new Map([
  ["__", "__underscores__"],
  [".", "__dot__"],
  ["-", "__dash__"],
  ["/", "__slash__"],
]);

/** How a rule spells a field. */
function escaped(key: string): string {
  return reserved.test(key) ? `__${key}__` : key.replace(/__|[./-]/g, (found) => escapes.get(found) ?? found);
}

/**
 * The names under which the server's CEL has a value that behaves otherwise: text that it reads as a time or as bytes,
 * and lists that it compares and joins without regard to order.
 */
type Unlike = { typed: Set<string>; unordered: Set<string> };

function toCel(schema: JsonObject, value: Json, name: string, unlike: Unlike, budget: Budget): CelValue {
  spend(budget, 1);
  if (["date", "date-time", "duration", "byte"].includes(textAt(schema, "format") ?? "")) unlike.typed.add(name);
  if (typeof value === "number") return schema.type !== "number" && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) {
    if (["set", "map"].includes(textAt(schema, "x-kubernetes-list-type") ?? "")) unlike.unordered.add(name);
    return celList(value.map((item) => toCel(objectAt(schema, "items"), item, name, unlike, budget)));
  }
  if (!isJsonObject(value)) return value;
  const fields = new Map<string, CelValue>();
  for (const [key, inner = null] of Object.entries(value)) {
    const declared = dig(schema, "properties", key);
    if (!isJsonObject(declared)) {
      if (value[key] !== undefined)
        fields.set(key, toCel(objectAt(schema, "additionalProperties"), inner, name, unlike, budget));
    } else if (inner !== null) {
      const converted = toCel(declared, inner, key, unlike, budget);
      fields.set(key, converted).set(escaped(key), converted);
    }
  }
  return celMap(fields);
}

function mayDiffer(rule: string, { typed, unordered }: Unlike): boolean {
  const last = (found: RegExpMatchArray): string => (found[1] ?? "").split(".").at(-1) ?? "";
  const operands = [/(?<![\w.])([\w.]+)\s*(?:==|!=|\+)/g, /(?:==|!=|\+)\s*([\w.]+)(?![\w.[(])/g].flatMap((side) =>
    Array.from(rule.matchAll(side), last),
  );
  const spellings = (names: Set<string>): string[] => [...names].flatMap((name) => [name, escaped(name)]);
  return (
    spellings(typed).some((name) => rule.includes(name)) || spellings(unordered).some((name) => operands.includes(name))
  );
}

/** The complaints of those rules of one schema that the value breaks. */
export function brokenRules(schema: JsonObject, value: Json, budget: Budget): string[] {
  const rules = objectsAt(schema, "x-kubernetes-validations");
  const unlike: Unlike = { typed: new Set(), unordered: new Set() };
  const self = rules.length > 0 ? unlessItFails(budget, () => toCel(schema, value, "self", unlike, budget)) : undefined;
  if (self === undefined) return [];
  return rules.flatMap((one) => {
    const rule = textAt(one, "rule") ?? "true";
    if (unlessItFails(budget, () => evaluate(rule, { self }, budget)) !== false || mayDiffer(rule, unlike)) return [];
    return `breaks a rule: ${(textAt(one, "message") ?? rule).trim().replace(/\.$/, "")}`;
  });
}
