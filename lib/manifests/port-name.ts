import { plainValue } from "./scalars";

const longest = 15;

/** Why a text is not an IANA service name (RFC 6335, section 5.1), or undefined if it is one. */
export function portNameFault(name: string): string | undefined {
  if (name.length > longest) return `has ${name.length} characters`;
  if (/[^a-z0-9-]/.test(name))
    return /[A-Z]/.test(name) ? "has a capital letter" : "has a character that is not allowed";
  if (!/[a-z]/.test(name)) return "has no letter";
  return /^-|--|-$/.test(name) ? "has a misplaced hyphen" : undefined;
}

/** Drops words from the middle and cuts the longest. The first stays whole if it can: meshes read a protocol in it. */
function shorten(words: string[], room: number): string {
  const kept = words.length > 4 ? [...words.slice(0, 3), ...words.slice(-1)] : [...words];
  while (kept.join("-").length > room) {
    const length = Math.max(...kept.slice(1).map((word) => word.length), 0);
    const i = kept.findLastIndex((word) => word.length === length);
    if (length > 4) kept[i] = kept[i]?.slice(0, Math.min(length - 1, room)) ?? "";
    else if (kept.length > 2) kept.pop();
    else return kept.join("-").slice(0, room).replace(/-$/, "");
  }
  return kept.join("-");
}

/** A valid name near the given one, which is not taken and needs no quotes. */
export function suggestPortName(name: string, taken: ReadonlySet<string>): string {
  const words =
    name
      .replace(/([a-z])([A-Z])/g, "$1-$2")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const isUsable = (candidate: string): boolean => !portNameFault(candidate) && plainValue(candidate) === candidate;
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? "" : `-${count}`;
    const plain = shorten(words, longest - suffix.length) + suffix;
    const candidate = isUsable(plain) ? plain : shorten(["port", ...words], longest - suffix.length) + suffix;
    if (!taken.has(candidate)) return candidate;
  }
}
