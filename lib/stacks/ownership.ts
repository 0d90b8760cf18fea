/**
 * Whose each field of a live object is. Applying, drift, restoring and the `reverted` health all ask here, so they agree.
 *
 * After an apply an object should be its manifest, plus the server's defaults and what controllers maintain. A
 * server-side apply alone does not give that: a field leaves only when its last manager drops it. So the fields that
 * the manifest lacks are sorted by the evidence in `managedFields`:
 *
 *   owner        the manifest had it   ordinary apply   with takeOver   restore   drift
 *   default      -                     stays            stays           stays     no
 *   controller   leaves                stays            stays           stays     no
 *   tool         leaves                stays            leaves          leaves    yes
 *   request      leaves                stays            stays           leaves    yes
 *   person       leaves                stays            stays           leaves    yes
 *
 * A client chooses its own manager's name, so a name that is not known here proves little. It passes for a controller
 * only where controllers work: in placeholders, and in metadata and data keys that the manifest does not set.
 *
 * A manager that updates, and does not apply, also owns the defaults that its request got. Nothing here tells those from
 * chosen values. The cluster does: removed in a dry run, a default comes back the same, and so is no change.
 */
import { actionManager } from "@/lib/cluster/write";
import { isWithin, printFieldPath, valueAt, type FieldPath } from "@/lib/kube/field-path";
import { isJsonObject, jsonEqual, member, numberAt, objectAt, type Json, type JsonObject } from "@/lib/kube/json";
import { placedContainers } from "@/lib/kube/containers";
import { managersAt, managersNaming, managersOf, partsAt, type Manager } from "@/lib/kube/managed-fields";
import { lastAppliedAnnotation, serverFieldPaths } from "@/lib/kube/metadata";
import { podSpecPath } from "@/lib/kube/pod-template";
import { groupOf, typeOf } from "@/lib/kube/target";
import { ignoredPaths } from "./ignored-fields";

/** A `tool` is one that deployed the object before the stack did. A `request` is a single one through Countersign. */
export type Owner = "controller" | "person" | "request" | "tool" | "stack" | "default";

/** A live object beside its manifest. `manager` is the stack's. */
export type Ownership = { live: JsonObject; manifest: JsonObject; manager: string; ignored: FieldPath[] };

export function ownershipOf(live: JsonObject, manifest: JsonObject, manager: string): Ownership {
  return { live, manifest, manager, ignored: ignoredPaths(manifest, live) };
}

export const replicasPath = ["spec", "replicas"];

export function countIn(object: JsonObject | undefined): number | undefined {
  return numberAt(object, ...replicasPath);
}

const tools =
  /^(helm(-controller)?|kustomize-controller|argocd(-(application-)?controller)?|kapp|tanka|werf|nelm|spinnaker|fleetagent|(terraform|opentofu|hashicorp|pulumi).*|kubectl-(client-side-apply|last-applied|create|expose|run)|countersign\/.*)$/i;
const people = /^(kubectl(-.*)?|oc|k9s|lens|openlens|freelens|headlamp|dashboard|mozilla|curl)(\.exe)?$/i;
const controlPlane =
  /^(kube-(controller-manager|scheduler|apiserver)|kubelet|clusterrole-aggregation-controller|k3s|openshift[.-].*)$/;
const autoscalers = /^(kube-controller-manager|k3s|keda(-operator)?)$/;
/** The server's name for whoever wrote an object while it had no managedFields. */
const untracked = "before-first-apply";

// Whoever writes these keeps books with them: the mark of a restart, and what the mutation webhook leaves.
const bookkeeping = /^metadata\.(finalizers|ownerReferences)|\/restartedAt"$|"countersign\.dev\/mutat/;

// How tools recognise their own objects. That says nothing of what runs, so it is no drift, and goes only with the tool.
const toolMarks =
  /^metadata\.\w+\."(meta\.helm\.sh\/|argocd\.argoproj\.io\/(tracking-id|instance|installation-id)|\w+\.toolkit\.fluxcd\.io\/name|kapp\.k14s\.io\/|app\.kubernetes\.io\/(managed-by|instance)|kubectl\.kubernetes\.io\/last-applied)/;

/** Where the object says what its Pods run. A Pod itself is left out: schedulers and admission write to its spec. */
function isInPodTemplate({ live }: Ownership, at: FieldPath): boolean {
  return live.kind !== "Pod" && isWithin(at, podSpecPath(live) ?? ["spec", "template", "spec"]);
}

function isMetadataKey(at: FieldPath): boolean {
  const [section, map] = at.slice(-3);
  return section === "metadata" && (map === "labels" || map === "annotations");
}

const isDataKey = (at: FieldPath): boolean => at.length === 2 && (at[0] === "data" || at[0] === "binaryData");

// The last two are a line break and "placeholder" in base64, which are customary for a CA bundle.
const blankText = /^(\s*|placeholder|PLACEHOLDER|Cg==|cGxhY2Vob2xkZXI=)$/;

function isBlank(ownership: Ownership, at: FieldPath, value: Json | undefined): boolean {
  if (typeof value === "string") return blankText.test(value);
  const isEmpty = value === null || (typeof value === "object" && Object.keys(value).length === 0);
  // In these, nothing is an answer: no privileges, no traffic, no permissions.
  const guards = ownership.live.kind === "NetworkPolicy" || groupOf(typeOf(ownership.live)).startsWith("rbac.");
  return isEmpty && !guards && !isInPodTemplate(ownership, at);
}

/** Whether a value that is replaced as one, such as most lists, differs from the manifest's only in its blanks. */
function onlyFillsBlanks(ownership: Ownership, at: FieldPath, given: Json | undefined, now: Json | undefined): boolean {
  if (jsonEqual(given, now) || isBlank(ownership, at, given)) return true;
  const fills = (a: Json | undefined, b: Json | undefined): boolean => onlyFillsBlanks(ownership, at, a, b);
  if (Array.isArray(given))
    return Array.isArray(now) && now.length === given.length && given.every((item, i) => fills(item, now[i]));
  if (!isJsonObject(given) || !isJsonObject(now)) return false;
  return Object.keys({ ...given, ...now }).every((key) => fills(member(given, key), member(now, key)));
}

/** Whether the manifest leaves a blank for the field, or for what it is in. */
function isPlaceholder(ownership: Ownership, manifest: JsonObject, at: FieldPath): boolean {
  const [given, now] = [valueAt(manifest, at), valueAt(ownership.live, at)];
  if (given !== undefined) return !jsonEqual(given, now) && onlyFillsBlanks(ownership, at, given, now);
  const depth = at.findLastIndex((_, i) => valueAt(manifest, at.slice(0, i)) !== undefined);
  return isBlank(ownership, at.slice(0, depth), valueAt(manifest, at.slice(0, depth)));
}

function ownerBy(ownership: Ownership, { name, applies, subresource }: Manager, at: FieldPath): Owner {
  const { manifest, manager } = ownership;
  if (name === manager) return "stack";
  if (name === untracked) return isInPodTemplate(ownership, at) ? "tool" : "default";
  const isSet = (valueAt(manifest, at) ?? null) !== null;
  // What a subresource writes, such as a Pod's debug container, no write to the object can take back.
  if (!isSet && subresource !== undefined && subresource !== "scale") return "controller";
  // Scripts inject these as often as controllers do, and no webhook works without its own.
  if (at.at(-1) === "caBundle" && (!isSet || isPlaceholder(ownership, manifest, at))) return "controller";
  if (subresource === "scale" && autoscalers.test(name)) return "controller";
  if (name === actionManager) return "request";
  if (tools.test(name) || (name === "kubectl" && applies)) return "tool";
  if (people.test(name)) return "person";
  const isOpen = isMetadataKey(at) || isDataKey(at) || (controlPlane.test(name) && !isInPodTemplate(ownership, at));
  return (!isSet && isOpen) || isPlaceholder(ownership, manifest, at) ? "controller" : "person";
}

const strongestFirst: Owner[] = ["controller", "person", "request", "tool", "stack"];

/** Fields that nothing here ever removes. A tool's copy of its last manifest goes with that tool's other fields. */
function isOffLimits({ ignored }: Ownership, at: FieldPath): boolean {
  const isServers = at.at(-1) !== lastAppliedAnnotation && serverFieldPaths.some((path) => isWithin(at, path));
  return isServers || ignored.some((path) => isWithin(at, path));
}

/** Where several managers share a field, the one that would miss it most. */
export function ownerAt(ownership: Ownership, at: FieldPath): Owner {
  const { live, manifest } = ownership;
  const keepsBooks = bookkeeping.test(printFieldPath(at)) && (valueAt(manifest, at) === undefined || at.length === 2);
  if (keepsBooks || isOffLimits(ownership, at)) return "controller";
  const owners = managersAt(live, at).map((manager) => ownerBy(ownership, manager, at));
  return strongestFirst.find((owner) => owners.includes(owner)) ?? "default";
}

/** Whether the field's value came from outside the stack, and not from a controller either. */
export function isForeign(ownership: Ownership, at: FieldPath): boolean {
  return ["person", "request", "tool"].includes(ownerAt(ownership, at));
}

function leavesOf(ownership: Ownership, at: FieldPath = []): FieldPath[] {
  const { live, manifest } = ownership;
  const given = valueAt(manifest, at);
  if (given === undefined) return [];
  const parts = partsAt(live, at, given);
  return parts.length > 0 ? parts.flatMap((part) => leavesOf(ownership, part)) : [at];
}

/** The fields that an apply does not write: those that the manifest ignores, and placeholders that a controller filled. */
export function leftToOthers(ownership: Ownership): FieldPath[] {
  const { live, manifest, manager, ignored } = ownership;
  if (managersOf(live).every(({ name, subresource }) => name === manager || subresource === "status")) return ignored;
  const isFilled = (at: FieldPath): boolean => {
    const given = valueAt(manifest, at);
    const isSplit = partsAt(live, at, given).some((part) => managersNaming(live, part).length > 0);
    return !isSplit && isPlaceholder(ownership, manifest, at) && ownerAt(ownership, at) === "controller";
  };
  const blanks = (at: FieldPath): FieldPath[] => {
    const given = valueAt(manifest, at);
    if (given === undefined || isOffLimits(ownership, at)) return [];
    return at.length > 0 && isFilled(at) ? [at] : partsAt(live, at, given).flatMap(blanks);
  };
  return [...ignored, ...blanks([])];
}

/**
 * The managers that deployed the object before the stack. At adoption, one whose name is not known counts too if it set
 * most of what the manifest sets. Metadata and data do not tell, since controllers write those too.
 */
export function earlierTools(ownership: Ownership, isAdoption: boolean): string[] {
  const { live, manager } = ownership;
  const telling = isAdoption ? leavesOf(ownership, ["spec"]).map((at) => managersAt(live, at)) : [];
  const deployed = (name: string): boolean =>
    telling.filter((managers) => managers.some((one) => one.name === name)).length * 2 > telling.length;
  return managersOf(live)
    .filter(({ name, subresource }) => subresource === undefined && ![manager, actionManager, untracked].includes(name))
    .filter(
      ({ name, applies }) =>
        tools.test(name) || (name === "kubectl" && applies) || (!controlPlane.test(name) && deployed(name)),
    )
    .map(({ name }) => name);
}

/** `undefined` is for a field that matters to nobody, which goes or stays with its neighbours. */
type Fate = "leaves" | "stays" | undefined;

function sweep(ownership: Ownership, at: FieldPath, fateOf: (at: FieldPath) => Fate): [FieldPath[], stays: boolean] {
  if (isOffLimits(ownership, at) || isWithin(at, replicasPath)) return [[], true];
  const isItem = typeof at.at(-1) !== "string";
  const parts = isItem ? [] : partsAt(ownership.live, at);
  if (parts.length === 0) {
    const fate = fateOf(at);
    // Admission adds labels under no manager's name, and unlike a default they would not come back.
    return [fate === "leaves" ? [at] : [], fate === "stays" || (!fate && isMetadataKey(at))];
  }
  const inner = parts.map((part) => sweep(ownership, part, fateOf));
  const [paths, stays] = [inner.flatMap(([leaving]) => leaving), inner.some(([, staying]) => staying)];
  return [paths.length > 0 && !stays && at.length > 1 ? [at] : paths, stays];
}

const isWordList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && value.every((item) => typeof item !== "object");

/**
 * Of the fields that the manifest lacks, those whose fate is to leave. A list that has to count as one value is named
 * itself, and then gives way to the manifest's. A list item leaves whole, and so does a map in which nothing stays,
 * since its defaults alone would be invalid: a probe's period without its handler.
 */
export function fieldsBeyond(ownership: Ownership, fateOf: (at: FieldPath) => Fate, at: FieldPath = []): FieldPath[] {
  const { live, manifest } = ownership;
  const [given = null, now] = [valueAt(manifest, at), valueAt(live, at)];
  if (given === null) return sweep(ownership, at, fateOf)[0];
  // The server merges some lists of words as sets. And of a list that has no manager, the keys are not known.
  const isOneValue = isWordList(given)
    ? isWordList(now) && now.some((word) => !given.includes(word))
    : Array.isArray(given) && now !== undefined && managersAt(live, at).length === 0;
  if (isOneValue) return !isOffLimits(ownership, at) && fateOf(at) === "leaves" ? [at] : [];
  return partsAt(live, at, given).flatMap((part) => fieldsBeyond(ownership, fateOf, part));
}

/** The fields that only the stack has set and that its manifest lacks. An apply removes these by itself. */
export function droppedByApply(ownership: Ownership): FieldPath[] {
  const { live, manager } = ownership;
  return fieldsBeyond(ownership, (at) => {
    const managers = managersNaming(live, at);
    if (managers.length === 0) return undefined;
    return managers.every(({ name }) => name === manager) ? "leaves" : "stays";
  });
}

/** The server copies each of `serviceAccountName` and the older `serviceAccount` into the other, if that is empty. */
function staleAccount(ownership: Ownership, leaving: FieldPath[]): FieldPath[] {
  const { live, manifest } = ownership;
  const spec = podSpecPath(live) ?? [];
  const twins = ["serviceAccountName", "serviceAccount"].map((key) => [...spec, key]);
  const [name, olderName] = twins.map((at) => valueAt(manifest, at));
  const running = objectAt(live, ...spec).serviceAccountName;
  if (spec.length < 2 || !running || name || running === olderName) return [];
  if (twins.some((at) => ownerAt(ownership, at) === "controller")) return [];
  const isDropped = twins.some((at) => leaving.some((path) => isWithin(at, path)));
  return olderName || name === "" || isDropped || !twins.some((at) => isForeign(ownership, at)) ? twins : [];
}

/** The default pull policy follows from the image's tag, but the server never looks again when the image changes. */
function stalePullPolicies(ownership: Ownership): FieldPath[] {
  const { live, manifest } = ownership;
  return placedContainers(manifest).flatMap(({ at, container: { image, imagePullPolicy } }) => {
    const [path, running] = [[...at, "imagePullPolicy"], objectAt(valueAt(live, at))];
    if (!podSpecPath(live) || live.kind === "Pod" || imagePullPolicy || running.image === image) return [];
    const policy = /:latest(@|$)|(^|\/)[^/:@]*$/.test(String(image)) ? "Always" : "IfNotPresent";
    const isStale = running.imagePullPolicy !== undefined && running.imagePullPolicy !== policy;
    return isStale && ownerAt(ownership, path) === "default" ? [path] : [];
  });
}

/** `last` is the object in the stack's newest revision. `tools` are the managers whose fields are taken over. */
export type Occasion = { last?: { sent: JsonObject; result: JsonObject }; tools: string[]; restore: boolean };

/** The fields that have to leave in this write, and that a server-side apply would leave standing. */
export function fieldsToRemove(ownership: Ownership, { last, tools, restore }: Occasion): FieldPath[] {
  const { live, manifest, manager } = ownership;
  // Emptying managedFields would otherwise hide every edit.
  const wasWiped = !!last && !managersOf(live).some(({ name }) => name === manager);

  function wasInManifest(at: FieldPath): boolean {
    const [had = null, given] = [valueAt(last?.sent, at), valueAt(manifest, at)];
    if (Array.isArray(given)) return isWordList(had) && had.some((word) => !given.includes(word));
    // What a controller put into a blank was never the manifest's.
    const wasFilled =
      !!last &&
      isPlaceholder(ownership, last.sent, at) &&
      ownerAt({ ...ownership, manifest: last.sent }, at) === "controller";
    return had !== null && !wasFilled;
  }

  const leaving = fieldsBeyond(ownership, (at) => {
    const names = managersNaming(live, at).map(({ name }) => name);
    if (names.length > 0 && names.every((name) => name === manager)) return undefined;
    if (at.length === 2 && bookkeeping.test(printFieldPath(at))) return "stays";
    const isShared = names.includes(manager) && valueAt(manifest, at) === undefined;
    if (isShared || wasInManifest(at)) return "leaves";
    const owner = ownerAt(ownership, at);
    if (owner === "controller") return "stays";
    if (owner === "default" || owner === "stack") {
      const isEdit = wasWiped && !jsonEqual(valueAt(last.result, at), valueAt(live, at));
      return restore && isEdit && (isInPodTemplate(ownership, at) || valueAt(last.result, at) !== undefined)
        ? "leaves"
        : undefined;
    }
    // A list item belongs to whoever gave it its key, even if others have changed its other fields since.
    const item = at.at(-1);
    const makers = managersAt(live, Array.isArray(item) ? [...at, ...(item[0]?.slice(0, 1) ?? [])] : at);
    const isTakenOver = makers.length > 0 && makers.every(({ name }) => tools.includes(name));
    const isDrift = owner !== "tool" || !toolMarks.test(printFieldPath(at));
    return isTakenOver || (restore && isDrift) ? "leaves" : "stays";
  });
  const all = [...leaving, ...staleAccount(ownership, leaving), ...stalePullPolicies(ownership)];
  return [...new Map(all.map((at) => [printFieldPath(at), at])).values()];
}
