import { diffArrays } from "diff";

// Line breaks in the values of ConfigMaps and Secrets, which an editor hides and a program reads.

const fileKey =
  /\.(json|ya?ml|toml|ini|conf|cfg|cnf|config|properties|env|xml|html|sh|sql|pem|crt|pub)$|^\.|(known_hosts|authorized_keys|htpasswd)$/i;
const longestToken = 16_384;

/** A byte that is not UTF-8 becomes U+FFFD. */
function textOfBase64(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
}

/**
 * The end of a sentence about a value that is one line and a line break, as `echo` leaves it. Undefined for any other:
 * a file ends in a line break by right, and bytes that are not text do by chance.
 */
export function trailingNewlineIn(key: string, value: string, encoding: "text" | "base64"): string | undefined {
  if (fileKey.test(key) || value.length > longestToken) return undefined;
  if (!/^[^\p{Cc}\uFFFD]+[\r\n]+$/u.test(encoding === "text" ? value : textOfBase64(value))) return undefined;
  const remedy = encoding === "text" ? "remove it" : "encode it with echo -n, or write it as text under stringData";
  return `ends in a line break, which becomes part of the value. Unless that is meant, ${remedy}.`;
}

const lineEnd = /\r\n|\r|\n/g;

/** As a browser's text box gives it back. */
export function withLineFeeds(text: string): string {
  return text.replace(lineEnd, "\n");
}

/** Undoes `withLineFeeds` on an edited text. A line that stays keeps its end, and a new one gets the commonest. */
export function withLineEndsOf(original: string, edited: string): string {
  const ends = original.match(lineEnd) ?? [];
  if (!original.includes("\r") || edited.includes("\r")) return edited;
  const share = (end: string): number => ends.filter((each) => each === end).length;
  const [usual = "\n"] = ["\r\n", "\n", "\r"].sort((a, b) => share(b) - share(a));
  const lines = edited.split("\n");
  const parts = share(usual) === ends.length ? [] : diffArrays(original.split(lineEnd), lines, { timeout: 200 });
  const kept: (string | undefined)[] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    for (let i = 0; i < count && !added && !removed; i += 1) kept[to + i] = ends[from + i];
    if (!added) from += count;
    if (!removed) to += count;
  }
  return lines.map((line, i) => (i < lines.length - 1 ? line + (kept[i] ?? usual) : line)).join("");
}
