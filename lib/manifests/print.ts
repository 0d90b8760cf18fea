import { isJsonObject, type Json, type JsonObject } from "@/lib/kube/json";
import { plainValue } from "./scalars";

// A YAML library quotes by its own idea of what a value means, and leaves bare the characters that only kubectl's
// YAML 1.1 takes for line breaks. So text is bare only in a few shapes that are safe, and is JSON otherwise.
const bareShape = /^[\w/][\w./@=+ :,-]*$/;
const unprintable = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/gu;
const unfitForBlock = /^\s|[ \t]\n|[ \t]$|\n\n$|[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/u;
const longestSimpleKey = 1_000;

function inline(text: string): string {
  if (bareShape.test(text) && !/: |[: ]$/.test(text) && plainValue(text) === text) return text;
  return JSON.stringify(text).replace(
    unprintable,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

type Inline = typeof inline;

function scalar(value: Json, indent: string, write: Inline): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "[]" : "{}";
  if (typeof value !== "string") return String(value);
  if (!value.includes("\n") || unfitForBlock.test(value)) return write(value);
  const lines = value.replace(/\n$/, "").split("\n");
  return [value.endsWith("\n") ? "|" : "|-", ...lines.map((line) => line && indent + line)].join("\n");
}

function entriesOf(value: Json, indent: string, write: Inline): string[] {
  const deeper = `${indent}  `;
  if (Array.isArray(value))
    return value.map((item) => `- ${block(item, deeper, write) || scalar(item, deeper, write)}`);
  return Object.entries(isJsonObject(value) ? value : {}).flatMap(([name, member]) => {
    if (member === undefined) return [];
    const [key, nested] = [inline(name), block(member, deeper, write)];
    const head = key.length > longestSimpleKey ? `? ${key}\n${indent}:` : `${key}:`;
    return nested ? `${head}\n${deeper}${nested}` : `${head} ${scalar(member, deeper, write)}`;
  });
}

/** Empty for a value that has no members. The caller indents the first line. */
function block(value: Json, indent: string, write: Inline): string {
  return entriesOf(value, indent, write).join(`\n${indent}`);
}

function print(value: Json, write: Inline): string {
  return `${block(value, "", write) || scalar(value, "  ", write)}\n`;
}

export function printDocument(value: Json): string {
  return print(value, inline);
}

/** Puts placeholders, such as a mask, in single quotes. Between double ones, a backslash in a password is an escape. */
export function printToTypeOver(value: Json): string {
  return print(value, (text) => (/^\([a-z ]+\)$/.test(text) ? `'${text}'` : inline(text)));
}

/** YAML that `readManifests` and kubectl both read back to the same objects. */
export function printManifests(objects: JsonObject[]): string {
  return objects.map(printDocument).join("---\n");
}
