import { isJsonObject, objectAt, type Json, type JsonObject } from "@/lib/kube/json";
import { trailingNewlineIn } from "@/lib/kube/line-breaks";
import { mask } from "@/lib/kube/masking";
import type { Manifest } from "@/lib/manifests/manifest";
import { notText, quoted, type Issue } from "./issue";

/** As Go reads it: padded, with line breaks anywhere. */
function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
}

function valueFault(section: string, value: Json): string | undefined {
  if (typeof value !== "string") return notText(value);
  if (section === "stringData" || value === mask || isBase64(value)) return undefined;
  return "is not base64. Encode it, or move it to stringData, which takes plain text.";
}

export function secretIssues(secret: JsonObject): Issue[] {
  const code = "invalid-secret";
  return ["data", "stringData"].flatMap((section): Issue[] => {
    const values = secret[section] ?? {};
    if (!isJsonObject(values)) {
      return [{ code, path: [section], message: `A Secret's ${section} must be a mapping, written as "key: value".` }];
    }
    return Object.entries(values).flatMap(([key, value]): Issue[] => {
      const [path, subject] = [[section, key], `The value of ${quoted(key)} under ${section}`];
      const fault = valueFault(section, value ?? "");
      if (fault) return [{ code, path, message: `${subject} ${fault}` }];
      if (typeof value !== "string" || value === mask) return [];
      const newline = trailingNewlineIn(key, value, section === "data" ? "base64" : "text");
      return newline ? [{ code: "trailing-newline", severity: "warning", path, message: `${subject} ${newline}` }] : [];
    });
  });
}

/** YAML reads `abc #d` as `abc`, and no preview shows a Secret's value. Base64 has no "#" to lose. */
export function commentIssues(secret: JsonObject, written: Pick<Manifest, "endsAtComment">): Issue[] {
  return Object.entries(objectAt(secret, "stringData")).flatMap(([key, value]): Issue[] => {
    const path = ["stringData", key];
    if (value === mask || !written.endsAtComment?.(path)) return [];
    const message = `The value of ${quoted(key)} under stringData ends before the "#", which starts a comment. Put the whole value in single quotes.`;
    return [{ code: "comment-after-value", severity: "warning", path, message }];
  });
}
