import { request } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";
import { afterEach, beforeAll, beforeEach, expect, inject, test } from "vitest";
import { startFaultProxy, type FaultProxy } from "@/testing/fault-proxy";
import { kube } from "@/testing/kube";

const admin = kube(inject("sandbox").kubeconfig);
let configMaps: string;
let proxy: FaultProxy;

const create = (name: string) => kube(proxy.kubeconfig).request("POST", configMaps, { body: { metadata: { name } } });
const exists = async (name: string) => (await admin.request("GET", `${configMaps}/${name}`)).status === 200;

beforeAll(async () => {
  configMaps = `/api/v1/namespaces/${await admin.namespace("proxy")}/configmaps`;
});
beforeEach(async () => {
  proxy = await startFaultProxy(inject("sandbox").kubeconfig);
});
afterEach(() => proxy.stop());

test("serves a client that is set up by client-node, and records the URL as it was sent", async () => {
  const config = new KubeConfig();
  config.loadFromFile(proxy.kubeconfig);
  config.setCurrentContext("sandbox");
  const options = { path: "/version?note=a%2Fb/../c" };
  await config.applyToHTTPSOptions(options);
  const status = await new Promise((resolve, reject) => {
    request(config.getCurrentCluster()!.server, options, (answer) => resolve(answer.resume().statusCode))
      .on("error", reject)
      .end();
  });
  expect(status).toBe(200);
  expect(proxy.requests).toMatchObject([{ method: "GET", url: "/version?note=a%2Fb/../c", body: "" }]);
});

test("lets an interceptor change the cluster before the request goes on", async () => {
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "raced" } };
  proxy.intercept(async () => void (await admin.apply(`${configMaps}/raced`, body)));
  expect((await create("raced")).status).toBe(409);
  expect(JSON.parse(proxy.requests[0]!.body)).toEqual({ metadata: { name: "raced" } });
});

test("answers in the API server's place until the interceptor is cleared", async () => {
  proxy.intercept(() => ({ status: 429, body: { message: "Slow down" } }));
  expect(await create("throttled")).toEqual({ status: 429, body: { message: "Slow down" } });
  proxy.intercept(undefined);
  expect((await create("throttled")).status).toBe(201);
});

test.each([
  ["drop", false],
  ["drop-answer", true],
] as const)("%s closes the connection; the write lands: %s", async (fault, lands) => {
  proxy.intercept(() => fault);
  await expect(create(fault)).rejects.toThrow("socket hang up");
  expect(proxy.requests).toHaveLength(1);
  expect(await exists(fault)).toBe(lands);
});

test.each([
  ["hang", false],
  ["hang-answer", true],
] as const)("%s holds the connection until the proxy stops; the write lands: %s", async (fault, lands) => {
  proxy.intercept(() => fault);
  const answer = create(fault).catch((error) => error.code);
  await expect.poll(() => proxy.requests, { timeout: 10_000 }).toHaveLength(1);
  expect(await Promise.race([answer, new Promise((resolve) => setTimeout(resolve, 300, "silent"))])).toBe("silent");
  await expect.poll(() => exists(fault), { timeout: 10_000 }).toBe(lands);
  await proxy.stop();
  expect(await answer).toBe("ECONNRESET");
});

test("the tests' own client sends a read again once, and then names what went wrong", async () => {
  const read = () => kube(proxy.kubeconfig).request("GET", configMaps);
  proxy.intercept(() => (proxy.requests.length === 1 ? "drop" : undefined));
  expect((await read()).status).toBe(200);
  proxy.intercept(() => "drop");
  await expect(read()).rejects.toThrow("socket hang up");
  expect(proxy.requests).toHaveLength(4);
});

test("reports an interceptor's own error when it stops", async () => {
  proxy.intercept(() => Promise.reject(new Error("A mistake in the test")));
  await expect(create("mistake")).rejects.toThrow("socket hang up");
  await expect(proxy.stop()).rejects.toThrow("A mistake in the test");
});
