import type { ZodType } from "zod";
import { dig, isJsonObject, objectAt, textAt, type Json } from "@/lib/kube/json";
import { apiVersionSchema, kindSchema, nameSchema, namespaceSchema } from "@/lib/kube/names";
import type { FindingCode } from "@/lib/plan/finding-codes";

type IdentityFault = { code: FindingCode; path: string[]; message: string };

const fields: [path: string[], schema: ZodType<string>][] = [
  [["apiVersion"], apiVersionSchema],
  [["kind"], kindSchema],
  [["metadata", "name"], nameSchema],
  [["metadata", "namespace"], namespaceSchema],
];

const notAnObject = "This is not a Kubernetes object. One is a mapping with apiVersion, kind and metadata.";
const aSequence =
  'This is a list, not a Kubernetes object. Put "---" between objects, or make them the items of a List.';
const kustomization =
  'This is a kustomization, which a cluster cannot apply. Bring the output of "kustomize build", or use a git source.';
const chart = 'This file belongs to a Helm chart. Render the chart with "helm template", and bring the output.';
const generateName =
  "metadata.generateName cannot be used: applying needs a fixed name to find the object again. Set metadata.name.";

const encrypted =
  'This is encrypted with SOPS, and Countersign has no key for it. Bring the output of "sops decrypt", or leave the object out of the stack.';

/** SOPS encrypts values and leaves keys, and adds its own field `sops`. */
function isEncrypted(value: Json): boolean {
  const isCipher = (text: Json | undefined): boolean => typeof text === "string" && text.startsWith("ENC[AES256_GCM,");
  const kind = textAt(value, "kind") ?? "";
  // An operator decrypts kinds such as SopsSecret in the cluster.
  if (/^\w*Sops/.test(kind)) return false;
  const secretValues = kind === "Secret" ? [objectAt(value, "data"), objectAt(value, "stringData")] : [];
  return isCipher(dig(value, "sops", "mac")) || secretValues.flatMap((values) => Object.values(values)).some(isCipher);
}

function wrongDocument(value: Json, file: string): string | undefined {
  if (!isJsonObject(value)) return Array.isArray(value) ? aSequence : notAnObject;
  // Flux has a real kind named Kustomization, in another group.
  if (textAt(value, "apiVersion")?.startsWith("kustomize.config.k8s.io/")) return kustomization;
  if (value.apiVersion === undefined && (value.kind === "Kustomization" || /(^|\/)kustomization\.ya?ml$/.test(file))) {
    return kustomization;
  }
  if (value.kind !== undefined) return undefined;
  if (/(^|\/)(Chart|values)\.ya?ml$/.test(file)) return chart;
  return value.apiVersion === undefined && value.metadata === undefined ? notAnObject : undefined;
}

function fieldFault(object: Json, path: string[], schema: ZodType<string>): IdentityFault | undefined {
  const [value, field] = [dig(object, ...path) ?? undefined, path.join(".")];
  const invalid = (message: string, at = path): IdentityFault => ({ code: "invalid-name", path: at, message });
  if (field === "metadata.namespace" && (value === undefined || value === "")) return undefined;
  if (field === "metadata.name" && !value && textAt(object, "metadata", "generateName")) {
    return invalid(generateName, ["metadata", "generateName"]);
  }
  if (value === undefined) {
    return { code: field === "metadata.name" ? "invalid-name" : "invalid-yaml", path, message: `${field} is missing.` };
  }
  if (typeof value === "object") return invalid(`${field} must be text.`);
  if (typeof value !== "string")
    return invalid(`${field} must be text, and YAML does not read it so. Put it in quotes.`);
  const { data, error } = schema.safeParse(value);
  if (!error) return data === value ? undefined : invalid(`${field} must not start or end with a space.`);
  return invalid(
    value.includes("{{") ? `${field} holds "{{ }}". Render the template first.` : (error.issues[0]?.message ?? ""),
  );
}

/** Why a value cannot be addressed as an object of a cluster. */
export function identityFaults(value: Json, file = ""): IdentityFault[] {
  if (isEncrypted(value)) return [{ code: "encrypted-manifest", path: [], message: encrypted }];
  const message = wrongDocument(value, file);
  if (message) return [{ code: "invalid-yaml", path: [], message }];
  const hasOnlyItems = Array.isArray(dig(value, "items")) && dig(value, "metadata", "name") === undefined;
  if (textAt(value, "kind") === "List" || hasOnlyItems) {
    return [
      {
        code: "invalid-yaml",
        path: ["items"],
        message: 'A list must have the kind "List", and a list of objects as its items.',
      },
    ];
  }
  return fields.flatMap(([path, schema]) => fieldFault(value, path, schema) ?? []);
}
