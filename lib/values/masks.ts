import { canonicalJson, type Json, type JsonObject, textAt } from "@/lib/kube/json";
import { changedMask, mask } from "@/lib/kube/masking";
import { leavesOf, mapLeaves, printValuePath, valueAtPath, type ValuePath } from "./values";

export { maskValues } from "./mask-text";

// These match a key's words, in lower case with spaces between.
const secretWord =
  "(\\w*(password|passwd|passphrase|secret|token)s?|pass|pwd|pw|psk|credentials?|creds|(api|access|secret|private|license)keys?|dsn|salt|pepper|kubeconfig|dockerconfigjson|keytab|keystore|bearer)";
const anySecretWord = new RegExp(`\\b${secretWord}\\b`);
const holdsSecrets = new RegExp(
  `\\b(${secretWord}( (env|envs|vars|variables|data|files|values|contents?|config))*|(api|access|private|ssh|encryption|signing) keys?|string data)$`,
);
const otherSecret =
  /\b(keys?|auth|authorization|cookie|license|connection string|(database|db|redis|mongo|mongodb|postgres|postgresql|mysql|amqp|broker|smtp|jdbc|webhook|slack|slack api|connection) ur[il])$|\b(private|api|access|encryption|signing|tls) key\b/;
const pointsElsewhere =
  /^(use )?existing .*\bsecrets?\b|\b(refs?|secret keys|pull secrets?|tolerations|match expressions|match fields|match labels|selector|external secrets|sealed secrets|secret mounts)$/;
const aboutASecret =
  /^(use|create|enable|disable|allow|automount|mount|generate|require|rotate)\b|\b(names?|namespace|path|dir|file|enabled?|create|type|kind|mode|length|size|ttl|seconds|duration|timeout|expiry|expiration|lifetime|interval|policy|provider|class|algorithm|annotations|labels|optional|endpoint|port|method|version|header)$|\btoken ur[il]$|\b(topology|public|pub|password|token|user|username|label|annotation|taint|routing|partition|sort|cache) keys?$/;

function wordsOf(key: string): string {
  const spaced = key.slice(-200).replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  return spaced
    .toLowerCase()
    .replace(/[^a-z]+/g, " ")
    .trim();
}

/** By the keys that lead to a value, or the `name` beside it. Never by the value, or the mask would confirm a guess. */
export function looksSecret(values: JsonObject, path: ValuePath): boolean {
  const isInSecret = path.some(
    (part, i) =>
      (part === "data" || part === "stringData") && textAt(valueAtPath(values, path.slice(0, i)), "kind") === "Secret",
  );
  if (isInSecret) return true;
  const keys = path.filter((part) => typeof part === "string");
  const beside = valueAtPath(values, path.slice(0, -1));
  const name = path.at(-1) === "value" ? (textAt(beside, "name") ?? textAt(beside, "key")) : undefined;
  const [own = "", ...parents] = [...keys.slice(0, -1), name ?? keys.at(-1) ?? ""].slice(-3).map(wordsOf).reverse();
  const parent = parents[0] ?? "";

  // Beside `secrets.name`, which is a setting, `secrets.DB_NAME` and `secrets["tls.file"]` are a Secret's entries.
  const isEntry = /^[A-Z\d_]+$|\./.test(name ?? keys.at(-1) ?? "");
  if (parent === "string data" || (isEntry && holdsSecrets.test(parent) && !pointsElsewhere.test(parent))) return true;
  if (pointsElsewhere.test(own) || aboutASecret.test(own)) return false;
  if (anySecretWord.test(own)) return true;
  if (pointsElsewhere.test(parent) || (own === "key" && parent === "items")) return false;
  if (otherSecret.test(own)) return true;
  const telling = parents.find((words) => holdsSecrets.test(words) || aboutASecret.test(words));
  return telling !== undefined && !pointsElsewhere.test(telling) && !aboutASecret.test(telling);
}

/** The paths at which masked values have a mask. An alias of a hidden value is among them. */
export function masksIn(values: JsonObject): ValuePath[] {
  return leavesOf(values).flatMap(({ path, value }) => (value === mask ? [path] : []));
}

type Label = (item: Json) => string | undefined;

function indexesBy(label: Label, items: Json[], among: Set<number>): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  for (const i of among) {
    const text = label(items[i] ?? null);
    if (text === undefined) continue;
    if (!groups.get(text)?.push(i)) groups.set(text, [i]);
  }
  return groups;
}

function nameOf(item: Json): string | undefined {
  const name = textAt(item, "name");
  return name === mask ? undefined : name;
}

const mostComparisons = 10_000;

/**
 * For each item of an edited list, which item of the list as it was shown it is. An item is known by a name that only
 * it has, or by being as it was shown, or by still having every member that was shown. Where that fits two, it is none.
 */
function matchItems(given: Json[], shown: Json[]): Map<number, number> {
  const matches = new Map<number, number>();
  const [givenLeft, shownLeft] = [new Set(given.keys()), new Set(shown.keys())];
  function matchBy(label: Label, mostAlike: number): void {
    const before = indexesBy(label, shown, shownLeft);
    for (const [text, now] of indexesBy(label, given, givenLeft)) {
      const earlier = before.get(text) ?? [];
      if (earlier.length !== now.length || now.length > mostAlike) continue;
      for (const [i, at] of now.entries()) {
        const from = earlier[i] ?? -1;
        matches.set(at, from);
        givenLeft.delete(at);
        shownLeft.delete(from);
      }
    }
  }
  matchBy(nameOf, 1);
  // Items that look alike cannot be reordered in the text. They keep their order while none is added or removed.
  matchBy(canonicalJson, Infinity);
  if (givenLeft.size * shownLeft.size > mostComparisons) return matches;

  const pairs = [...shownLeft].flatMap((from) => {
    const members = leavesOf(shown[from] ?? null).filter(({ value }) => value !== mask);
    const fits = (at: number): boolean => members.every(({ path, value }) => valueAtPath(given[at], path) === value);
    return [...givenLeft].filter(fits).map((at) => ({ at, from }));
  });
  for (const pair of pairs) {
    const hasRival = pairs.some((other) => other !== pair && (other.at === pair.at || other.from === pair.from));
    if (!hasRival) matches.set(pair.at, pair.from);
  }
  return matches;
}

type Masked = { values: JsonObject; hidden: ValuePath[] };

/** Gives, for a mask in `given`, the value that it stands for in `earlier`, if any. */
function hiddenValuesOf(earlier: Masked, given: JsonObject): (path: ValuePath) => Json | undefined {
  const wasHidden = new Set(earlier.hidden.map(printValuePath));
  const shown = mapLeaves(earlier.values, ({ path, value }) => (wasHidden.has(printValuePath(path)) ? mask : value));
  const matchesOf = new Map<Json[], Map<Json[], Map<number, number>>>();

  // Through an alias, one list can stand at two paths.
  function matchesIn(now: Json[], before: Json[]): Map<number, number> {
    const known = matchesOf.get(now) ?? new Map<Json[], Map<number, number>>();
    const matches = known.get(before) ?? matchItems(now, before);
    matchesOf.set(now, known.set(before, matches));
    return matches;
  }

  function earlierPathOf(path: ValuePath): ValuePath | undefined {
    const found: ValuePath = [];
    let [now, before]: (Json | undefined)[] = [given, shown];
    for (const part of path) {
      let from: string | number | undefined = part;
      if (typeof part === "number") {
        if (!Array.isArray(now) || !Array.isArray(before)) return undefined;
        from = matchesIn(now, before).get(part);
      }
      if (from === undefined) return undefined;
      found.push(from);
      [now, before] = [valueAtPath(now, [part]), valueAtPath(before, [from])];
    }
    return before === mask && wasHidden.has(printValuePath(found)) ? found : undefined;
  }

  return (path) => {
    const from = earlierPathOf(path);
    return from && (valueAtPath(earlier.values, from) ?? null);
  };
}

/**
 * Puts back what each mask stands for, in the first of `sources` that has a value for it. A mask that stands for nothing
 * stays, and is listed as `unknown`.
 */
export function unmaskValues(given: JsonObject, ...sources: (Masked | undefined)[]): Masked & { unknown: ValuePath[] } {
  const finders = sources.flatMap((source) => (source ? hiddenValuesOf(source, given) : []));
  const [hidden, unknown]: [ValuePath[], ValuePath[]] = [[], []];
  const values = mapLeaves(given, ({ path, value }) => {
    if (value !== mask && value !== changedMask) return value;
    const found = value === mask ? finders.map((find) => find(path)).find((one) => one !== undefined) : undefined;
    (found === undefined ? unknown : hidden).push(path);
    return found === undefined ? value : found;
  });
  return { values, hidden, unknown };
}
