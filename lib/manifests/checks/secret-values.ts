import { isJsonObject, type Json, type JsonObject } from "@/lib/kube/json";
import { mask } from "@/lib/kube/masking";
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
    return Object.entries(values).flatMap(([key, value]) => {
      const fault = valueFault(section, value ?? "");
      return fault
        ? { code, path: [section, key], message: `The value of ${quoted(key)} under ${section} ${fault}` }
        : [];
    });
  });
}
