/**
 * A dry run sees one object, in the cluster as it is today. This checks what depends on the rest of the plan: a refusal
 * that an earlier step will lift, objects that clash, and custom objects whose CRD the plan writes.
 */
import type { Cluster } from "@/lib/cluster/cluster";
import { lacksPermission, type ClusterError } from "@/lib/cluster/error";
import { dryRunRefusal } from "@/lib/cluster/write";
import { numberAt, objectsAt, textAt, type JsonObject } from "@/lib/kube/json";
import { definedKind, isDefinition } from "@/lib/kube/resource";
import {
  describeTarget,
  groupOf,
  isKind,
  parseTarget,
  splitApiVersion,
  targetKey,
  type Target,
} from "@/lib/kube/target";
import { schemaFaults } from "@/lib/manifests/custom-schema";
import { withMetadata } from "@/lib/plan/attempt";
import type { Finding } from "@/lib/plan/finding";
import { isWrittenBefore } from "@/lib/plan/phases";
import type { Step } from "@/lib/plan/plan";
import { yieldIfBusy } from "@/lib/runtime/event-loop";
import { located, type Entry } from "./entries";

type Refused = { target: Target; object: JsonObject; refusal: ClusterError } & Pick<Step, "hook">;

/** Whether writing this step first could turn the refusal into a yes. */
function mayLift({ target: first, effect, fields, after }: Step, { target, object, refusal }: Refused): boolean {
  if (lacksPermission(refusal)) return false;
  // Only a Namespace's labels decide what is admitted. Elsewhere they change with each adoption and chart version.
  const onlyRelabels = effect === "update" && fields.every(({ at }) => at[0] === "metadata");
  if (onlyRelabels && !isKind(first, "", "Namespace")) return false;
  if (isDefinition(first)) return isKind(target, definedKind(after).group, definedKind(after).kind);
  if (refusal.status !== 403 && refusal.status !== 404) return false;
  if (first.namespace !== undefined && first.namespace !== target.namespace) return false;
  switch (`${first.kind}.${groupOf(first)}`) {
    case "Namespace.":
      return first.name === target.namespace && (effect === "create" || refusal.message.includes("PodSecurity"));
    case "ResourceQuota.":
      return refusal.message.includes(`quota: ${first.name}`);
    case "LimitRange.":
      return /usage per|must specify|limit to request ratio/.test(refusal.message);
    case "ServiceAccount.":
    case "PriorityClass.scheduling.k8s.io":
    case "RuntimeClass.node.k8s.io":
      return (
        isKind(target, "", "Pod") &&
        new RegExp(first.kind, "i").test(refusal.message) &&
        refusal.message.includes(first.name)
      );
    case "Role.rbac.authorization.k8s.io":
    case "ClusterRole.rbac.authorization.k8s.io":
      return textAt(object, "roleRef", "kind") === first.kind && textAt(object, "roleRef", "name") === first.name;
    default:
      return false;
  }
}

/** The step that a refused dry run waits for, if there is one: of an earlier phase, or of a sequence's earlier stages. */
export function prerequisiteOf(refused: Refused, writing: Step[], earlier: Step[]): Step | undefined {
  const { target, object: after, hook } = refused;
  return (
    earlier.find((step) => mayLift(step, refused)) ??
    writing.find((step) => mayLift(step, refused) && isWrittenBefore(step, { target, after, hook }))
  );
}

/**
 * An object whose Namespace does not exist yet can still be decoded and validated, by a dry run in `default`. Only
 * those verdicts count: what admission says there need not hold in the new Namespace.
 */
export async function faultInAnyNamespace(
  cluster: Cluster,
  { target, object }: Omit<Refused, "refusal">,
  namespace = target.namespace && "default",
): Promise<ClusterError | undefined> {
  const error = await dryRunRefusal(cluster, {
    verb: "create",
    target: parseTarget({ ...target, namespace }),
    body: withMetadata(object, { namespace }),
  });
  if (!error) return undefined;
  const isUndecodable = error.status === 400 && error.message.includes("cannot be handled as");
  // A LimitRange gives a Pod resources before it is validated.
  const isOwnField = ({ field }: { field?: string }): boolean =>
    !!field && !(target.kind === "Pod" && field.includes(".resources"));
  const isInvalid = error.status === 422 && error.causes.some(isOwnField);
  return isUndecodable || isInvalid ? error : undefined;
}

/** The stack's objects of that kind would be deleted with their CRD, and no step would bring them back. */
function replacedDefinitions(entries: Entry[], writing: Step[]): Finding[] {
  return writing.flatMap(({ target, effect, before }) => {
    if (effect !== "replace" || !isDefinition(target)) return [];
    const { group, kind } = definedKind(before);
    const inside = entries.find((entry) => isKind(entry.target, group, kind))?.target;
    if (!inside) return [];
    const message = `${describeTarget(target)} cannot be replaced, because ${describeTarget(inside)} would go with it. Remove the objects of its kind from the stack first.`;
    return { code: "immutable-field", severity: "blocker", target, message } as const;
  });
}

/** One Service may use a node port for both TCP and UDP. Two may not share one, whatever the protocol. */
function sharedNodePorts(entries: Entry[]): Finding[] {
  const users = new Map<number, Target>();
  return entries.flatMap(({ target, object, manifest }) => {
    if (!isKind(target, "", "Service")) return [];
    const ports = new Set(objectsAt(object, "spec", "ports").flatMap((port) => numberAt(port, "nodePort") || []));
    return [...ports].flatMap((port) => {
      const first = users.get(port);
      users.set(port, first ?? target);
      if (!first) return [];
      const message = `${describeTarget(target)} and ${describeTarget(first)} both ask for the node port ${port}. Give one of them another.`;
      return located({ code: "node-port-clash", severity: "blocker", target, related: [first], message }, manifest);
    });
  });
}

/** What no dry run finds, because each sees one object. */
export function clashesAmong(entries: Entry[], writing: Step[]): Finding[] {
  return [...replacedDefinitions(entries, writing), ...sharedNodePorts(entries)];
}

const mostForOneObject = 10;

function checkObject(
  definition: JsonObject,
  { target, operation, effect, before, after }: Step,
  entry: Entry,
): Finding[] {
  const name = splitApiVersion(target.apiVersion).version;
  const version = objectsAt(definition, "spec", "versions").find((one) => one.name === name);
  if (!version || !after || operation.verb !== "apply") return [];
  const written = { sent: operation.object, result: after, old: effect === "update" ? before : undefined };
  const findings: Finding[] = [];
  for (const fault of schemaFaults(version, written)) {
    const path = fault.path
      .map((part) => (typeof part === "number" ? `[${part}]` : `.${part}`))
      .join("")
      .slice(1);
    const message = `The CRD in this stack will refuse ${describeTarget(target)}: ${path || "it"} ${fault.message}.`;
    const finding: Finding = { code: "schema-violation", severity: "blocker", target, ...(path && { path }), message };
    if (findings.push(located(finding, entry.manifest)) === mostForOneObject) break;
  }
  return findings;
}

/** A dry run meets a CRD as it is today, if there is one. The objects are written once it is as the plan leaves it. */
export async function checkCustomObjects(entries: Entry[], writing: Step[]): Promise<Finding[]> {
  const definitions = new Map(
    writing.flatMap(({ target, after }) => {
      const { group, kind } = definedKind(after);
      return after && isDefinition(target) ? [[`${group}/${kind}`, after]] : [];
    }),
  );
  if (definitions.size === 0) return [];
  const byKey = new Map(entries.map((entry) => [targetKey(entry.target), entry]));
  const findings: Finding[] = [];
  for (const step of writing) {
    const [definition, entry] = [
      definitions.get(`${groupOf(step.target)}/${step.target.kind}`),
      byKey.get(targetKey(step.target)),
    ];
    if (!definition || !entry) continue;
    await yieldIfBusy();
    findings.push(...checkObject(definition, step, entry));
  }
  return findings;
}
