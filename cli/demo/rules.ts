const memoryLimit = `apiVersion: countersign.dev/v1alpha1
kind: MutationRule
metadata:
  name: shop-memory-limit
spec:
  priority: 100
  match:
    kinds: [Deployment]
    namespaces: [shop]
  mutations:
    - action: merge
      location: "spec.template.spec.containers[name: *].resources.limits.memory"
      template: "\${{ has(item.resources) && has(item.resources.requests) && has(item.resources.requests.memory) ? item.resources.requests.memory : '256Mi' }}"
`;

const versionLabel = `apiVersion: countersign.dev/v1alpha1
kind: MutationRule
metadata:
  name: shop-version-label
spec:
  priority: 200
  match:
    kinds: [Deployment]
    namespaces: [shop]
    condition: "object.spec.template.spec.containers[0].image.matches('^[^:]+:[0-9.]{0,20}[0-9]$')"
  mutations:
    - action: merge
      location: metadata.labels
      template:
        app.kubernetes.io/version: "\${{ object.spec.template.spec.containers[0].image.split(':')[1] }}"
`;

/** The requests that give the demo its mutation rules, in the order in which they have to run. */
export const ruleRequests: { intent: object; reason: string }[] = [
  { intent: { type: "mutation-install" }, reason: "So that the platform team can write its defaults as rules." },
  {
    intent: { type: "mutation-rule-apply", rule: memoryLimit },
    reason: "A container with no memory limit can take its node down with it.",
  },
  {
    intent: { type: "mutation-rule-apply", rule: versionLabel },
    reason: "The dashboards group by version, and nobody remembers to update the label.",
  },
];
