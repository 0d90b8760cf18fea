/** A rule to begin from, and an object that it changes. Both are YAML. */
type Starter = { id: string; title: string; description: string; rule: string; sample: string };

const sample = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: nginx:1.27
          resources:
            limits: { memory: 512Mi }
        - name: cache
          image: redis:7
`;

function starter(id: string, title: string, description: string, mutations: string, priority = 100): Starter {
  const rule = `apiVersion: countersign.dev/v1alpha1
kind: MutationRule
metadata:
  name: ${id}
spec:
  priority: ${priority}
  match:
    kinds: [Deployment, StatefulSet, DaemonSet]
    namespaces: [shop]
  mutations:${mutations}
`;
  return { id, title, description, rule, sample };
}

export const starters: Starter[] = [
  starter(
    "default-limits",
    "Default limits",
    "Gives every container the limits that it lacks: what it requests, or else a default.",
    `
    # A limit below the request would be refused.
    - action: merge
      location: "spec.template.spec.containers[name: *].resources.limits"
      template:
        cpu: "\${{ has(item.resources) && has(item.resources.requests) && has(item.resources.requests.cpu) ? item.resources.requests.cpu : '500m' }}"
        memory: "\${{ has(item.resources) && has(item.resources.requests) && has(item.resources.requests.memory) ? item.resources.requests.memory : '256Mi' }}"`,
  ),
  starter(
    "registry-mirror",
    "Registry mirror",
    "Pulls every image through your mirror, and keeps its tag.",
    `
    - action: replace
      location: "spec.template.spec.containers[name: *].image"
      template: &mirrored "\${{ value.startsWith('mirror.example.com/') ? value : 'mirror.example.com/' + value }}"
    - action: replace
      location: "spec.template.spec.initContainers[name: *].image"
      template: *mirrored`,
    200,
  ),
  starter(
    "log-sidecar",
    "Sidecar",
    "Adds a log shipper after the containers that are there.",
    `
    - action: merge
      location: "spec.template.spec.containers[name: log-shipper]"
      template:
        image: fluent/fluent-bit:3.2
        env:
          - name: WORKLOAD
            value: "\${{ object.metadata.name }}"
        resources:
          limits: { cpu: 100m, memory: 64Mi }`,
    50,
  ),
  starter(
    "standard-labels",
    "Standard labels",
    "Labels a workload and its Pods with its name and its namespace.",
    `
    - action: merge
      location: metadata.labels
      template: &labels
        app.kubernetes.io/name: "\${{ object.metadata.name }}"
        app.kubernetes.io/part-of: "\${{ object.metadata.namespace }}"
    - action: merge
      location: spec.template.metadata.labels
      template: *labels`,
  ),
  starter(
    "restricted-security-context",
    "Restricted security context",
    "Fills in what the restricted Pod Security Standard asks for, where the workload says nothing.",
    `
    - action: merge
      location: spec.template.spec.securityContext
      template:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
    - action: merge
      location: "spec.template.spec.containers[name: *].securityContext"
      template: &restricted
        # A privileged container is refused if it may not escalate.
        allowPrivilegeEscalation: "\${{ value != null && has(value.privileged) && value.privileged ? null : false }}"
        capabilities: { drop: [ALL] }
    - action: merge
      location: "spec.template.spec.initContainers[name: *].securityContext"
      template: *restricted`,
  ),
];
