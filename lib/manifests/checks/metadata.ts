import { dig, isJsonObject, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { podTemplatePath } from "@/lib/kube/pod-template";
import { notText, quoted, type Issue } from "./issue";
import { dnsSubdomain } from "./object-name";

const word = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const wordRule = 'at most 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';
const prefix = dnsSubdomain();

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  return word.test(key.slice(slash + 1)) && (slash === -1 || prefix.fits(key.slice(0, slash)));
}

function entryFault(noun: "label" | "annotation", key: string, value: Json): string | undefined {
  if (!isQualifiedName(noun === "label" ? key : key.toLowerCase())) {
    return `The ${noun} key ${quoted(key)} is not valid. It must have ${wordRule}, and may follow a prefix such as "example.com/".`;
  }
  if (typeof value !== "string") return `The value of the ${noun} ${quoted(key)} ${notText(value)}`;
  if (noun === "annotation" || value === "" || word.test(value)) return undefined;
  return `The value of the label ${quoted(key)} must be empty or have ${wordRule}. An annotation takes any text.`;
}

function sectionIssues(object: JsonObject, owner: string[], noun: "label" | "annotation"): Issue[] {
  const [path, code] = [[...owner, "metadata", `${noun}s`], `invalid-${noun}` as const];
  const section = dig(object, ...path) ?? {};
  if (!isJsonObject(section))
    return [{ code, path, message: `The ${noun}s must be a mapping, written as "key: value".` }];
  return Object.entries(section).flatMap(([key, value]) => {
    const message = entryFault(noun, key, value ?? "");
    return message ? { code, path: [...path, key], message } : [];
  });
}

/** The labels and annotations of an object and of its Pod template. */
export function metadataIssues(object: JsonObject): Issue[] {
  const template = podTemplatePath(object);
  return (template?.length ? [[], template] : [[]]).flatMap((owner) => [
    ...sectionIssues(object, owner, "label"),
    ...sectionIssues(object, owner, "annotation"),
  ]);
}

export function helmHookIssues(object: JsonObject): Issue[] {
  const path = ["metadata", "annotations", "helm.sh/hook"];
  if (textAt(object, ...path) === undefined) return [];
  const message =
    'This is a Helm hook. It will be applied as an ordinary object: with the rest, and not deleted afterwards. "helm template --no-hooks" leaves hooks out.';
  return [{ code: "helm-hook", severity: "warning", path, message }];
}
