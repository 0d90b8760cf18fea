import { fromBase64 } from "@exodus/bytes/base64.js";
import { utf8toString } from "@exodus/bytes/utf8.js";
import { plainValue, type Scalar } from "./scalars";

/** `!!str` for either spelling of a standard tag. */
export function shortTag(tag: string): string {
  return tag.replace(/^!<tag:yaml\.org,2002:(\w+)>$/, "!!$1");
}

function textOfBinary(text: string): string | undefined {
  try {
    return utf8toString(fromBase64(text.replace(/[\r\n]/g, "")));
  } catch {
    // kubectl would replace the bytes that are not text.
    return undefined;
  }
}

/** Undefined for a tag that is unknown or does not fit. kubectl drops an unknown one, which loses part of the text. */
export function taggedValue(tag: string, text: string): Scalar | undefined {
  if (tag === "!!str" || tag === "!!timestamp") return text;
  if (tag === "!!binary") return textOfBinary(text);
  const value = plainValue(text);
  const fits =
    (tag === "!!null" && value === null) ||
    (tag === "!!bool" && typeof value === "boolean") ||
    (tag === "!!int" && (typeof value === "bigint" || Number.isInteger(value))) ||
    (tag === "!!float" && typeof value === "number");
  return fits ? value : undefined;
}
