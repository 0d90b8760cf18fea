import { isJsonObject, member, objectAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { labelsOf } from "@/lib/kube/metadata";
import { podSpecPath, podTemplateOf } from "@/lib/kube/pod-template";
import { selectorMatches } from "@/lib/kube/selectors";
import { isKind, type Target } from "@/lib/kube/target";

/** An object, with the stack's namespace in its target if it names none. */
export type Placed = { object: JsonObject; target: Target };
export type PortUse = { path: (string | number)[]; value: Json };

const each = "*";

/** The values at a path, in which `each` stands for every item of a list. */
function collect(value: Json | undefined, pattern: string[], path: PortUse["path"] = []): PortUse[] {
  const [first, ...rest] = pattern;
  if (value === undefined || value === null) return [];
  if (first === undefined) return [{ path, value }];
  if (first !== each) return collect(member(value, first), rest, [...path, first]);
  return Array.isArray(value) ? value.flatMap((item, i) => collect(item, rest, [...path, i])) : [];
}

function inContainers(object: JsonObject, patterns: string[][]): PortUse[] {
  const spec = podSpecPath(object);
  if (!spec) return [];
  return ["initContainers", "containers"]
    .flatMap((list) => collect(object, [...spec, list, each]))
    .flatMap(({ value, path }) => patterns.flatMap((pattern) => collect(value, pattern, path)));
}

const handlers = [
  ["livenessProbe"],
  ["readinessProbe"],
  ["startupProbe"],
  ["lifecycle", "postStart"],
  ["lifecycle", "preStop"],
];
const handlerPorts = handlers.flatMap((handler) => ["httpGet", "tcpSocket"].map((way) => [...handler, way, "port"]));

export function containerPortNames(object: JsonObject): PortUse[] {
  return inContainers(object, [["ports", each, "name"]]);
}

/** The ports of probes and lifecycle hooks. */
export function probePorts(object: JsonObject): PortUse[] {
  return inContainers(object, handlerPorts);
}

export function servicePorts({ object, target }: Placed, field: "name" | "targetPort"): PortUse[] {
  return isKind(target, "", "Service") ? collect(object, ["spec", "ports", each, field]) : [];
}

const podLabels = ({ object }: Placed): JsonObject => labelsOf(podTemplateOf(object));

export function serviceSelects(service: Placed, workload: Placed): boolean {
  const matchLabels = objectAt(service.object, "spec", "selector");
  return (
    service.target.namespace === workload.target.namespace &&
    Object.keys(matchLabels).length > 0 &&
    selectorMatches({ matchLabels }, podLabels(workload))
  );
}

/** A policy's named port belongs to the Pod that receives: its own Pods for ingress, and the peers for egress. */
export function policyPorts({ object, target }: Placed, workload: Placed): PortUse[] {
  if (!isKind(target, "networking.k8s.io", "NetworkPolicy")) return [];
  const isLocal = target.namespace === workload.target.namespace;
  const selects = (owner: Json): boolean => selectorMatches(objectAt(owner, "podSelector"), podLabels(workload));
  const isPeer = (peer: Json): boolean => {
    const namespaces = member(peer, "namespaceSelector");
    const name = { "kubernetes.io/metadata.name": workload.target.namespace };
    const inNamespace = isJsonObject(namespaces) ? selectorMatches(namespaces, name) : isLocal;
    return textAt(peer, "ipBlock", "cidr") === undefined && inNamespace && selects(peer);
  };
  const ingress = isLocal && selects(objectAt(object, "spec")) ? collect(object, ["spec", "ingress", each]) : [];
  const egress = collect(object, ["spec", "egress", each]).filter(({ value }) => {
    const peers = collect(value, ["to", each]);
    return peers.length === 0 || peers.some((peer) => isPeer(peer.value));
  });
  return [...ingress, ...egress].flatMap(({ value, path }) => collect(value, ["ports", each, "port"], path));
}
