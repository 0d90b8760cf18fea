import { textAt, type JsonObject } from "@/lib/kube/json";

const versionKey = "example.com/version";

export function versionAnnotation(object: JsonObject | undefined): string | undefined {
  return textAt(object, "metadata", "annotations", versionKey);
}

function serviceOf(name: string, version: string): JsonObject[] {
  const metadata = { name, labels: { app: name }, annotations: { [versionKey]: version } };
  const container = {
    name: "app",
    image: `registry.example.com/${name}:${version}`,
    ports: [{ name: "http", containerPort: 8080 }],
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: "10m", memory: "32Mi" }, limits: { memory: "64Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: "http" } },
  };
  const template = { metadata: { labels: { app: name } }, spec: { serviceAccountName: name, containers: [container] } };
  return [
    // With no replicas, the two cores go to the programs that are measured and not to starting Pods.
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 0, selector: { matchLabels: { app: name } }, template },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: "http" }] },
    },
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { VERSION: version, LOG_LEVEL: "info" } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
  ];
}

/** Deployments, Services, ConfigMaps and ServiceAccounts in equal parts. Every one differs from version to version. */
export function benchObjects(count: number, version: number): JsonObject[] {
  return Array.from({ length: count / 4 }, (_, i) => serviceOf(`service-${i}`, `v${version}`)).flat();
}
