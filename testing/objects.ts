export function podTemplate(name: string, image = "registry.example.com/app:1") {
  return { metadata: { labels: { app: name } }, spec: { containers: [{ name: "app", image }] } };
}

export function workload(kind: string, name: string, spec: object = {}, image?: string) {
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name, image), ...spec },
  };
}

export function autoscaler(name: string, minReplicas: number, maxReplicas: number) {
  return {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name },
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, minReplicas, maxReplicas },
  };
}

export function customKind(
  group: string,
  kind: string,
  plural: string,
  { scope = "Namespaced", scalable = false } = {},
) {
  const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
          ...(scalable && { subresources: { scale } }),
        },
      ],
    },
  };
}
