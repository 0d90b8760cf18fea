import { dig, jsonEqual, objectsAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import { backendsOf } from "@/lib/kube/references";
import { describeTarget, isKind, targetOfObject, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps, type Step } from "@/lib/plan/plan";
import { listAfter, stepOn } from "./after";
import type { Check, Inquiry } from "./check";
import { byNamespace, gather } from "./gather";
import { listed } from "./words";

export const ingresses = ["networking.k8s.io", "Ingress"] as const;

export async function ingressesTo(inquiry: Inquiry, service: Target): Promise<Target[]> {
  return (await listAfter(inquiry, ...ingresses, service.namespace))
    .filter((ingress) => backendsOf(ingress).some(({ name }) => name === service.name))
    .map(targetOfObject);
}

function deadEnds(ingress: JsonObject | undefined, services: Map<string, JsonObject>): string[] {
  const offers = (service: JsonObject, port: Json | undefined): boolean =>
    textAt(service, "spec", "type") === "ExternalName" ||
    objectsAt(service, "spec", "ports").some((one) => one.name === port || one.port === port);
  return backendsOf(ingress).flatMap(({ name, port }) => {
    const service = services.get(name);
    // The AWS load balancer controller's way to say that the backend is an action in an annotation.
    if (port === "use-annotation") return [];
    if (!service) return `Service ${name}`;
    return offers(service, port) ? [] : `port ${port} of Service ${name}`;
  });
}

async function judgeNamespace(inquiry: Inquiry, namespace: string): Promise<Finding[]> {
  const all = await listAfter(inquiry, ...ingresses, namespace);
  if (all.length === 0) return [];
  const byName = (services: JsonObject[]): Map<string, JsonObject> =>
    new Map(services.map((one) => [nameOf(one), one]));
  const before = byName(await inquiry.reads.list("", "Service", namespace));
  const after = byName(await listAfter(inquiry, "", "Service", namespace));
  return all.flatMap((ingress) => {
    const target = targetOfObject(ingress);
    const step = stepOn(inquiry, target);
    const known = deadEnds(step ? step.before : ingress, before);
    const missing = deadEnds(ingress, after).filter((end) => !known.includes(end));
    if (missing.length === 0) return [];
    const message = `${describeTarget(target)} leads to ${listed(missing)}, which will not exist, so those requests will fail. Correct the Ingress or the Service.`;
    return { code: "missing-reference", severity: "warning", target, message } as const;
  });
}

function mayCutRoute({ target, before, after }: Step): boolean {
  if (isKind(target, ...ingresses)) return after !== undefined;
  const samePorts = jsonEqual(dig(before, "spec", "ports"), dig(after, "spec", "ports"));
  return isKind(target, "", "Service") && before !== undefined && !samePorts;
}

export const ingressBackendsCheck: Check = {
  question: "whether Ingresses still lead to a Service",
  run: (inquiry) =>
    gather(byNamespace(writingSteps(inquiry).filter(mayCutRoute)).keys(), (namespace) =>
      judgeNamespace(inquiry, namespace),
    ),
};
