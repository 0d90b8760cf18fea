import { randomBytes } from "node:crypto";
import { metadataOf, podSpecOf, selectorOf, service, templateOf, workload, type App, type Manifest } from "./workloads";

const http = { name: "http", number: 8080 };
const settings = { envFrom: [{ configMapRef: { name: "shop-settings" } }] };
const fromSecret = (name: string, secret: string, key: string): object => ({
  name,
  valueFrom: { secretKeyRef: { name: secret, key } },
});
const databasePassword = (name: string): object => fromSecret(name, "orders-db-credentials", "password");

function web(name: string, version: string, cpu: string, memory: string, container: object = {}): App {
  return { namespace: "shop", name, version, cpu, memory, port: http, container: { ...settings, ...container } };
}

const frontend = web("frontend", "3.12.0", "200m", "256Mi");
const cart = web("cart", "1.8.2", "100m", "128Mi");
const checkout = web("checkout", "2.4.1", "250m", "256Mi", { env: [databasePassword("DATABASE_PASSWORD")] });
const catalog = web("catalog", "1.15.0", "150m", "256Mi");
const recommendations = web("recommendations", "0.9.3", "500m", "1Gi");

const ordersDb: App = {
  namespace: "shop",
  name: "orders-db",
  version: "16.4",
  cpu: "1",
  memory: "2Gi",
  port: { name: "postgres", number: 5432 },
  container: {
    env: [databasePassword("POSTGRES_PASSWORD")],
    volumeMounts: [{ name: "data", mountPath: "/var/lib/postgresql/data" }],
  },
};

const logAgent: App = {
  namespace: "shop",
  name: "log-agent",
  version: "2.2.0",
  cpu: "50m",
  memory: "64Mi",
  port: { name: "http", number: 2020 },
  container: { volumeMounts: [{ name: "pod-logs", mountPath: "/var/log/pods", readOnly: true }] },
  pod: { volumes: [{ name: "pod-logs", hostPath: { path: "/var/log/pods" } }] },
};

const nightlyReport: App = {
  namespace: "shop",
  name: "nightly-report",
  version: "1.3.0",
  cpu: "250m",
  memory: "512Mi",
  container: { ...settings, env: [databasePassword("DATABASE_PASSWORD")] },
  pod: { restartPolicy: "Never" },
};

const debugShell: App = {
  namespace: "shop",
  name: "debug-shell",
  version: "1.0.0",
  cpu: "10m",
  memory: "32Mi",
  container: { command: ["sleep", "infinity"] },
};

const ledger: App = {
  namespace: "payments",
  name: "ledger",
  version: "4.1.7",
  cpu: "300m",
  memory: "512Mi",
  port: http,
  container: { env: [fromSecret("SIGNING_KEY", "ledger-credentials", "signing-key")] },
};

function secret(namespace: string, name: string, key: string): Manifest {
  const stringData = { [key]: randomBytes(18).toString("base64url") };
  return { apiVersion: "v1", kind: "Secret", metadata: { namespace, name }, stringData };
}

function deployed(app: App, replicas: number): Manifest[] {
  return [workload("Deployment", app, { replicas }), service(app, 80)];
}

/** Everything in the demo's two namespaces, each object after those that it refers to. */
export function shopManifests(): Manifest[] {
  return [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace: "shop", name: "shop-settings" },
      data: { CURRENCY: "EUR", FREE_SHIPPING_FROM: "50", LOG_LEVEL: "info", DATABASE_HOST: "orders-db" },
    },
    secret("shop", "orders-db-credentials", "password"),
    ...deployed(frontend, 3),
    ...deployed(cart, 2),
    ...deployed(checkout, 2),
    ...deployed(catalog, 2),
    ...deployed(recommendations, 1),
    {
      apiVersion: "autoscaling/v2",
      kind: "HorizontalPodAutoscaler",
      metadata: metadataOf(frontend),
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: frontend.name },
        minReplicas: 3,
        maxReplicas: 10,
        metrics: [
          { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 70 } } },
        ],
      },
    },
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: metadataOf(checkout),
      spec: { minAvailable: 2, selector: { matchLabels: selectorOf(checkout) } },
    },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { namespace: "shop", name: "storefront" },
      spec: {
        rules: [
          {
            host: "shop.example.com",
            http: {
              paths: [
                {
                  path: "/",
                  pathType: "Prefix",
                  backend: { service: { name: frontend.name, port: { name: "http" } } },
                },
              ],
            },
          },
        ],
      },
    },
    service(ordersDb, 5432, { clusterIP: "None" }),
    workload("StatefulSet", ordersDb, {
      replicas: 1,
      serviceName: ordersDb.name,
      volumeClaimTemplates: [
        {
          metadata: { name: "data" },
          spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "20Gi" } } },
        },
      ],
    }),
    workload("DaemonSet", logAgent),
    {
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: metadataOf(nightlyReport),
      spec: {
        schedule: "30 2 * * *",
        concurrencyPolicy: "Forbid",
        jobTemplate: { spec: { backoffLimit: 2, template: templateOf(nightlyReport) } },
      },
    },
    { apiVersion: "v1", kind: "Pod", metadata: metadataOf(debugShell), spec: podSpecOf(debugShell) },

    secret("payments", "ledger-credentials", "signing-key"),
    ...deployed(ledger, 2),
  ];
}
