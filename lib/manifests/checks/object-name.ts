import { groupOf, type Target } from "@/lib/kube/target";
import { quoted, type Issue } from "./issue";

type Rule = { fits(name: string): boolean; wording: string };

const labelShape = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

export const dnsLabel: Rule = {
  fits: (name) => name.length <= 63 && labelShape.test(name),
  wording: "at most 63 lowercase letters, digits or hyphens, with a letter or digit at each end",
};

export function dnsSubdomain(longest = 253): Rule {
  return {
    fits: (name) => name.length <= longest && name.split(".").every((part) => labelShape.test(part)),
    wording: `at most ${longest} lowercase letters, digits, hyphens or dots, with a letter or digit at each end and on both sides of a dot`,
  };
}

const ruleFor = (rule: Rule, group: string, kinds: string): [string, Rule][] =>
  kinds.split(" ").map((kind) => [`${group}/${kind}`, rule]);

// Each kind has its own rule, and RBAC has next to none. A kind that is not here is left to the cluster.
const rules = new Map([
  ...ruleFor(dnsLabel, "", "Namespace Service"),
  ...ruleFor(dnsLabel, "apps", "StatefulSet"),
  ...ruleFor(dnsSubdomain(), "", "ConfigMap Secret ServiceAccount Pod PodTemplate ReplicationController"),
  ...ruleFor(dnsSubdomain(), "", "PersistentVolumeClaim LimitRange ResourceQuota Endpoints"),
  ...ruleFor(dnsSubdomain(), "apps", "Deployment DaemonSet ReplicaSet"),
  ...ruleFor(dnsSubdomain(), "batch", "Job"),
  // Its Jobs take its name and 11 characters more, and theirs must fit in a label.
  ...ruleFor(dnsSubdomain(52), "batch", "CronJob"),
  ...ruleFor(dnsSubdomain(), "autoscaling", "HorizontalPodAutoscaler"),
  ...ruleFor(dnsSubdomain(), "networking.k8s.io", "Ingress IngressClass NetworkPolicy"),
  ...ruleFor(dnsSubdomain(), "storage.k8s.io", "StorageClass"),
]);

export function nameIssues(target: Target): Issue[] {
  const { kind, name } = target;
  const rule = rules.get(`${groupOf(target)}/${kind}`);
  const issue = { code: "invalid-name" as const, path: ["metadata", "name"] };
  if (rule && !rule.fits(name)) {
    return [{ ...issue, message: `The ${kind} name ${quoted(name)} is not valid. It must have ${rule.wording}.` }];
  }
  if (!rule || kind !== "Service" || !/^\d/.test(name)) return [];
  const message = `A Service's name must start with a letter, unless the cluster has RelaxedServiceNameValidation on.`;
  return [{ ...issue, severity: "warning", message }];
}
