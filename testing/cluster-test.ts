import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, inject, test as base } from "vitest";
import { identityPath } from "@/lib/cluster/identity";
import { startFaultProxy, type FaultProxy, type Interceptor, type ProxiedRequest } from "./fault-proxy";
import { eventually, install, type Installation } from "./installation";
import { kube, type Body } from "./kube";
import { customKind, workload } from "./objects";

export const admin = kube(inject("sandbox").kubeconfig);

/** The real kubectl, as an admin who goes around Countersign. `items` are its standard input. */
export async function kubectlIn({ name }: { name: string }, words: string, items: object[] = []) {
  const { kubectl, kubeconfig } = inject("sandbox");
  const running = promisify(execFile)(kubectl, ["--kubeconfig", kubeconfig, "-n", name, ...words.split(" ")]);
  running.child.stdin!.end(items.length > 0 ? JSON.stringify({ apiVersion: "v1", kind: "List", items }) : undefined);
  return (await running).stdout;
}

export const isWrite = ({ method, url }: ProxiedRequest) => method !== "GET" && !url.includes("dryRun=All");
export const writesThrough = (proxy: FaultProxy) => proxy.requests.filter(isWrite);

/** All but the questions which cluster it is and what it serves. */
export const objectRequests = (proxy: FaultProxy) =>
  proxy.requests.filter(({ method, url }) => method !== "GET" || !["/api", "/apis", identityPath].includes(url));

/** Lets something happen, or fails the request, just as the first write that fits is on its way. */
export function atFirstWrite(proxy: FaultProxy, act: Interceptor, path = "") {
  proxy.intercept((request) => {
    if (!isWrite(request) || !request.url.includes(path)) return;
    proxy.intercept(undefined);
    return act(request);
  });
}

/** Without the notes that come with every rollout, and with every second request for the same thing. */
export const codes = ({ findings }: { findings: { code: string; severity: string }[] }) =>
  findings
    .filter(({ code }) => code !== "rollout" && code !== "overlap")
    .map(({ severity, code }) => `${severity} ${code}`);

export async function installKind(...args: Parameters<typeof customKind>) {
  const [group, , plural] = args;
  await admin.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", customKind(...args));
  await eventually(() => admin.get(`/apis/${group}/v1/${plural}`));
}

/** A namespace to arrange things in, behind Countersign's back. */
export async function newSpace() {
  const name = await admin.namespace("test");
  const core = (rest: string) => `/api/v1/namespaces/${name}/${rest}`;
  const apps = (rest: string) => `/apis/apps/v1/namespaces/${name}/${rest}`;
  return {
    name,
    core,
    apps,
    path: (apiVersion: string, rest: string) => `/apis/${apiVersion}/namespaces/${name}/${rest}`,
    async deploy(app: string, replicas = 2, spec: object = {}) {
      await admin.post(apps("deployments"), workload("Deployment", app, { replicas, ...spec }));
      await eventually(async () => {
        const { status } = await admin.get(apps(`deployments/${app}`));
        expect([status.observedGeneration, status.availableReplicas ?? 0]).toEqual([1, replicas]);
      });
    },
    replicas: async (app: string) => (await admin.get(apps(`deployments/${app}`))).spec.replicas,
    pods: async (): Promise<Body[]> => (await admin.get(core("pods"))).items,
    scale: (app: string, replicas: unknown, kind = "Deployment") => ({
      type: "scale",
      namespace: name,
      kind,
      name: app,
      replicas,
    }),
    restart: (app: string, kind = "Deployment") => ({ type: "restart", namespace: name, kind, name: app }),
  };
}

export type Space = Awaited<ReturnType<typeof newSpace>>;

/** Each test gets a namespace, and a Countersign whose every request to the cluster goes through a proxy. */
export const test = base.extend<{ space: Space; proxy: FaultProxy; cs: Installation }>({
  space: async ({}, provide) => provide(await newSpace()),
  proxy: async ({}, provide) => {
    const proxy = await startFaultProxy(inject("sandbox").kubeconfig);
    await provide(proxy);
    await proxy.stop();
  },
  cs: async ({ proxy, space }, provide) => {
    const installation = await install({ kubeconfig: proxy.kubeconfig, guestNamespace: space.name });
    await provide(installation);
    await installation.close();
  },
});
