import { createHash } from "node:crypto";
import { z } from "zod";
import { printFieldPath, valueAt, withField } from "@/lib/kube/field-path";
import { isJsonObject, objectAt, type JsonObject } from "@/lib/kube/json";
import { canonicalJson } from "@/lib/kube/json-text";
import { changedMask, isSecretValue, mask } from "@/lib/kube/masking";
import { describeTarget } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Draft } from "@/lib/plan/plan";
import type { Located } from "./locate";

type SecretPatch = Pick<Draft, "findings" | "comparedSecrets"> & { patch: JsonObject };

const sections = [["data"], ["stringData"], ["metadata", "annotations"]];

/** A patch of a Secret with no mask and no `stringData` left in it. A mask keeps the value under its own key. */
export function secretPatch({ target, live }: Located, given: JsonObject): SecretPatch {
  let patch = isJsonObject(given.stringData) ? withField(given, ["stringData"], undefined) : given;
  const findings: Finding[] = [];
  const supplied: unknown[] = [];
  for (const section of sections) {
    for (const [key, value] of Object.entries(objectAt(given, ...section))) {
      const isPlainText = section[0] === "stringData";
      const at = isPlainText ? ["data", key] : [...section, key];
      const current = valueAt(live, at);
      const refuse = (code: string, why: string): void => {
        const path = printFieldPath([...section, key]);
        findings.push({
          code,
          severity: "blocker",
          target,
          path,
          message: `${path} of ${describeTarget(target)} ${why}`,
        });
      };
      if (value === mask && current !== undefined) patch = withField(patch, at, undefined);
      else if (value === mask || value === changedMask)
        refuse("masked-value", "is a mask, and there is no value under that key for it to stand for. Write the value.");
      else if (value === null) patch = withField(patch, at, null);
      else if (typeof value !== "string") refuse("invalid-value", "must be text. Put it in quotes.");
      else if (section[0] === "data" && !z.base64().safeParse(value).success)
        refuse("invalid-value", "is not base64. Plain text goes under stringData.");
      else {
        if (isPlainText) patch = withField(patch, at, Buffer.from(value).toString("base64"));
        if (current !== undefined && isSecretValue(at, current)) supplied.push([at, valueAt(patch, at)]);
      }
    }
  }
  if (supplied.length === 0) return { patch, findings };
  const fingerprint = createHash("sha256")
    .update(canonicalJson([target, supplied]))
    .digest("hex");
  return { patch, findings, comparedSecrets: { targets: [target], fingerprint } };
}
