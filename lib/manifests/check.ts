import { printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import { member, textAt, type Json } from "@/lib/kube/json";
import { isSecret } from "@/lib/kube/masking";
import { targetKey, targetOfObject } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Issue } from "./checks/issue";
import { helmHookIssues, metadataIssues } from "./checks/metadata";
import { nameIssues } from "./checks/object-name";
import { planRenames, portIssues } from "./checks/ports";
import { commentIssues, secretIssues } from "./checks/secret-values";
import { placeIn, type Manifest } from "./manifest";
import { place } from "./placed";

const mostPerObject = 100;

/** Names list items as the diff does, by a key instead of a position. */
function keyedPath(value: Json | undefined, [part, ...rest]: Issue["path"]): FieldPath {
  if (part === undefined) return [];
  if (typeof part === "string") return [part, ...keyedPath(member(value, part), rest)];
  const item = Array.isArray(value) ? value[part] : undefined;
  const key = ["containerPort", "port"].find((name) => typeof member(item, name) === "number");
  const selector: [string, string] = key ? [key, String(member(item, key))] : ["name", textAt(item, "name") ?? ""];
  return [[selector], ...keyedPath(item, rest)];
}

function duplicateIssue(first: Manifest): Issue {
  const where = `line ${first.line}${first.file ? ` of ${first.file}` : ""}`;
  const message = `This ${first.object.kind} is already defined on ${where}. Remove one of the two, or rename it.`;
  return { code: "duplicate-object", path: [], message };
}

/** What can be known to be wrong without a cluster. `namespace` is that of those that name none. */
export function checkManifests(manifests: Manifest[], { namespace }: { namespace: string }): Finding[] {
  const objects = manifests.map((manifest) => ({ manifest, ...place(manifest, namespace) }));
  const renames = planRenames(objects, namespace);
  const firsts = new Map<string, Manifest>();
  return objects.flatMap((placed) => {
    const { manifest, object, target } = placed;
    const first = firsts.get(targetKey(target));
    if (!first) firsts.set(targetKey(target), manifest);
    const issues = [
      ...(first ? [duplicateIssue(first)] : []),
      ...nameIssues(target),
      ...metadataIssues(object),
      ...portIssues(placed, renames),
      ...(isSecret(target) ? [...secretIssues(object), ...commentIssues(object, manifest)] : []),
      ...helmHookIssues(object),
    ];
    return issues.slice(0, mostPerObject).map(({ path, severity = "blocker", ...issue }): Finding => ({
      ...issue,
      severity,
      // As written: whether the kind takes the default namespace is not known here.
      target: targetOfObject(object),
      ...(path.length > 0 ? { path: printFieldPath(keyedPath(object, path)) } : {}),
      ...placeIn(manifest.file, path.length > 0 ? manifest.lineOf(path) : manifest.line),
    }));
  });
}
