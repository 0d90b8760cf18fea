import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { codes } from "@/testing/cluster-test";
import { startFaultProxy } from "@/testing/fault-proxy";
import { gatewayKind } from "@/testing/gateway";
import { about, deployment, said, warnings } from "@/testing/impact";
import { eventually, install } from "@/testing/installation";
import { autoscaler, customKind } from "@/testing/objects";
import { ownSandbox } from "@/testing/own-cluster";
import { applied, object, service, stackOf } from "@/testing/stacks";

// Routes and ScaledObjects are looked for under their real names, which would reach every test in the shared sandbox.
let own, admin, proxy, cs;
const gateway = "gateway.networking.k8s.io";
const newSpace = async () => ({ name: await admin.namespace("routes") });

beforeAll(async () => {
  own = await ownSandbox();
  ({ admin } = own);
  proxy = await startFaultProxy(own.sandbox.kubeconfig);
  await admin.post("/api/v1/namespaces", { metadata: { name: "shop" } });
  cs = await install({ kubeconfig: proxy.kubeconfig, guestNamespace: "shop" });
});
afterAll(async () => {
  await cs.close();
  await proxy.stop();
  await own.stop();
});

async function define(definition) {
  await admin.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
  const { group, names } = definition.spec;
  await eventually(async () => {
    const { resources } = await admin.get(`/apis/${group}/v1`);
    expect(resources.map(({ name }) => name)).toContain(names.plural);
    await admin.get(`/apis/${group}/v1/${names.plural}`);
  });
}

const pathOf = (space, { apiVersion, kind }) =>
  `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${space.name}/${kind.toLowerCase()}s`;
const put = (space, one) => admin.post(pathOf(space, one), one);
const web = (more = {}) => ({ name: "web", port: 80, ...more });
const route = (kind, name, rule, spec = {}) =>
  object(`${gateway}/v1`, kind, name, { spec: { rules: [rule], ...spec } });
const http = (...backendRefs) => route("HTTPRoute", "front", { backendRefs });
const grant = (from, to = {}) =>
  object(`${gateway}/v1`, "ReferenceGrant", "routes", {
    spec: {
      from: [{ group: gateway, kind: "HTTPRoute", namespace: from.name }],
      to: [{ group: "", kind: "Service", ...to }],
    },
  });
const deleteWeb = (space) => about(space, "delete", "svc", "web");
const drawn = ({ graph }) =>
  graph.edges.map(({ from, to, lost }) => [from, to].map((id) => id.split("/")[1]).join(lost ? " x " : " > "));

/** No gateway runs here. This follows a stored route as one does: to the Service's port, and on to ready endpoints. */
function reaches(space, one, count) {
  return eventually(async () => {
    const stored = await admin.get(`${pathOf(space, one)}/${one.metadata.name}`);
    const [{ name, port, namespace = space.name }] = stored.spec.rules[0].backendRefs;
    const { body } = await admin.request("GET", `/api/v1/namespaces/${namespace}/services/${name}`);
    const offered = body.spec?.ports.find((each) => each.port === port);
    const slices = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`;
    const { items } = await admin.get(`${slices}?labelSelector=kubernetes.io/service-name=${name}`);
    const serving = items.filter(({ ports }) => offered && ports?.some((each) => each.name === (offered.name ?? "")));
    expect(
      serving.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions.ready),
    ).toHaveLength(count);
  });
}

test("without the Gateway API there is no finding and no failed check, for one more look at discovery", async () => {
  const space = await newSpace();
  await applied(cs, stackOf(space, [service("web"), deployment("web", 1)]));
  await cs.plan(deleteWeb(space));
  proxy.requests.length = 0;
  expect(codes(await cs.plan(stackOf(space, [deployment("web", 1)])))).toEqual([]);
  expect(proxy.requests.filter(({ url }) => url.includes(gateway))).toEqual([]);
  expect(proxy.requests.filter(({ url }) => url === "/apis").length).toBeLessThanOrEqual(2);
});

describe("with the Gateway API", () => {
  beforeAll(() =>
    Promise.all(["HTTPRoute", "GRPCRoute", "UDPRoute", "ReferenceGrant"].map((kind) => define(gatewayKind(kind)))),
  );

  test("foresees that a route loses its port, and draws the link that breaks", async () => {
    const space = await newSpace();
    const rpc = route("GRPCRoute", "rpc", { backendRefs: [web({ port: 9090 })] });
    const listening = (...ports) => service("web", { ports: ports.map((port) => ({ name: `p${port}`, port })) });
    const app = (one) => stackOf(space, [one, deployment("web", 1), http(web()), rpc]);
    expect(warnings((await applied(cs, app(listening(80, 9090)))).plan)).toEqual([]);
    await reaches(space, rpc, 1);
    const restart = await cs.plan(about(space, "restart", "deploy", "web"));
    expect(drawn(restart)).toEqual(["HTTPRoute > Service", "GRPCRoute > Service", "Service > Deployment"]);
    expect(said(await cs.plan(about(space, "delete", "deploy", "web")), "service-loses-endpoints")).toContain(
      "Requests through GRPCRoute rpc and HTTPRoute front will fail",
    );
    const patch = { spec: { ports: listening(9090).spec.ports } };
    expect(said(await cs.plan(about(space, "edit", "svc", "web", { patch })), "missing-reference")).toMatch(
      /^HTTPRoute .* port 80 of Service web/,
    );

    const { plan } = await applied(cs, app(listening(80, 9091)));
    expect(said(plan, "missing-reference")).toMatch(/^GRPCRoute \S+ leads to port 9090 of Service web, [^\n]*$/);
    expect(drawn(plan)).toEqual(["HTTPRoute > Service", "GRPCRoute x Service", "Service > Deployment"]);
    await Promise.all([reaches(space, rpc, 0), reaches(space, http(), 1)]);
    expect(warnings(await cs.plan(app(listening(80, 9092))))).toEqual([]);
  });

  test("foresees that a route's Service is pruned or deleted, unless the route moves or goes too", async () => {
    const space = await newSpace();
    const app = (...more) => stackOf(space, [deployment("web", 1), ...more]);
    await applied(cs, app(service("web"), http(web())));
    await reaches(space, http(), 1);
    expect(warnings(await cs.plan(deleteWeb(space)))).toEqual(["missing-reference"]);
    expect(warnings(await cs.plan(app()))).toEqual([]);
    expect(
      warnings(await cs.plan(app(service("next", { selector: { app: "web" } }), http(web({ name: "next" }))))),
    ).toEqual([]);
    expect(said((await applied(cs, app(http(web())))).plan, "missing-reference")).toContain("leads to Service web,");
    await reaches(space, http(), 0);
  });

  test("follows each backend of a new route", async () => {
    const space = await newSpace();
    await put(space, service("web", { selector: undefined }));
    await put(
      space,
      object("v1", "Service", "outside", { spec: { type: "ExternalName", externalName: "example.com" } }),
    );
    const filters = [{ type: "RequestMirror", requestMirror: { backendRef: web({ name: "shadow" }) } }];
    for (const [one, severity, words] of [
      [http(web({ name: "wbe" })), "warning", "leads to Service wbe,"],
      [http(web({ port: 81 })), "warning", "port 81 of Service web"],
      [route("UDPRoute", "dns", { backendRefs: [web()] }), "warning", "port 80 of Service web"],
      [route("HTTPRoute", "rule", { backendRefs: [web()], filters }), "warning", "mirrors requests to Service shadow"],
      [http(web({ filters })), "warning", "mirrors requests to Service shadow"],
      [http(web(), web({ name: "green", weight: 0 })), "info", "its weight is zero"],
      [http(web({ group: "", kind: "Service" }), web({ name: "outside", port: 443 }))],
      [http({ group: "storage.example.com", kind: "Bucket", name: "assets" })],
      [route("HTTPRoute", "redirect", {})],
    ]) {
      const expected = severity
        ? [{ code: "missing-reference", severity, message: expect.stringContaining(words) }]
        : [];
      expect((await cs.plan(stackOf(space, [one]))).findings).toMatchObject(expected);
    }
  });

  test("follows a route from another namespace, and names it only to who may see it", async () => {
    const [shop, edge] = [{ name: "shop" }, await newSpace()];
    const front = http(web({ namespace: "shop" }));
    await applied(cs, stackOf(shop, [service("web"), deployment("web", 1), grant(edge)]));
    expect(warnings((await applied(cs, stackOf(edge, [front]))).plan)).toEqual([]);
    await reaches(edge, front, 1);

    const told = async (intent) => said(await cs.plan(intent), "missing-reference");
    expect(await told(about(shop, "delete", "ReferenceGrant", "routes"))).toContain("no ReferenceGrant will allow");
    expect(await told({ type: "delete", kind: "ns", name: "shop" })).toContain(
      `${edge.name}/front leads to Service shop/web`,
    );
    const stop = about(shop, "delete", "deploy", "web");
    expect(said(await cs.plan(stop), "service-loses-endpoints")).toContain(`through HTTPRoute ${edge.name}/front`);
    const [stopped, deleted] = [await cs.plan(stop, cs.guest), await cs.plan(deleteWeb(shop), cs.guest)];
    expect(said(stopped, "service-loses-endpoints")).toContain("loses its last endpoint");
    expect(said(deleted, "missing-reference")).toContain("your grants do not cover");
    expect(JSON.stringify([stopped.findings, stopped.graph, deleted.findings, deleted.graph])).not.toContain(edge.name);

    const { plan } = await applied(cs, deleteWeb(shop));
    expect(plan.findings[0]).toMatchObject({ target: { namespace: edge.name }, related: [{ namespace: "shop" }] });
    expect(drawn(plan)).toContain("HTTPRoute x Service");
    await reaches(edge, front, 0);
  });

  test("a new route learns nothing of the Services of a namespace that does not let it in", async () => {
    const [home, other] = [await newSpace(), await newSpace()];
    await put(other, service("web"));
    await put(other, grant(home, { name: "open" }));
    const toldOf = async (name, spec) => {
      const backendRefs = [web({ name, namespace: other.name })];
      const plan = await cs.plan(stackOf(home, [route("HTTPRoute", "front", { backendRefs }, spec)]));
      return said(plan, "missing-reference").replaceAll(`/${name},`, ",");
    };
    expect(await toldOf("web")).toContain("no ReferenceGrant will allow");
    expect(await toldOf("absent")).toBe(await toldOf("web"));
    expect(await toldOf("absent", { parentRefs: [{ group: "", kind: "Service", name: "any" }] })).toBe("");
    expect(await toldOf("open")).toContain("will not exist");
  });

  test("tells what it can when it may list routes only in the namespace", async ({ onTestFinished }) => {
    const space = await newSpace();
    await applied(cs, stackOf(space, [service("web"), deployment("web", 1), http(web())]));
    const message = `httproutes.${gateway} is forbidden: User "countersign" cannot list resource "httproutes" in API group "${gateway}" at the cluster scope`;
    proxy.intercept(({ url }) => (url.includes("/v1/httproutes?") ? { status: 403, body: { message } } : undefined));
    onTestFinished(() => proxy.intercept(undefined));
    expect(warnings(await cs.plan(deleteWeb(space)))).toEqual(["missing-reference", "check-failed"]);
    expect(warnings(await cs.plan(about(space, "delete", "deploy", "web")))).toEqual(["service-loses-endpoints"]);
  });
});

describe("with KEDA", () => {
  const scaledObject = (spec, annotations) =>
    object(
      "keda.sh/v1",
      "ScaledObject",
      "queue",
      { spec: { scaleTargetRef: { name: "web" }, ...spec } },
      { annotations },
    );
  async function toldOf(replicas, ...objects) {
    const space = await newSpace();
    for (const one of [deployment("web", 2), ...objects]) await put(space, one);
    const { findings } = await cs.plan(about(space, "scale", "deploy", "web", { replicas }));
    return findings
      .flatMap(({ code, severity, message }) => (code === "hpa-managed" ? `${severity}: ${message}` : []))
      .join();
  }
  const hpa = autoscaler("web", 1, 100);
  const owned = { ...hpa, metadata: { name: "keda-hpa-queue", labels: { "scaledobject.keda.sh/name": "queue" } } };

  test("knows its autoscaler when the ScaledObject cannot be read", async () => {
    expect(await toldOf(0, hpa)).toContain("switches it off");
    const owner = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "queue", uid: "1", controller: true };
    for (const one of [owned, { ...hpa, metadata: { name: "own", ownerReferences: [owner] } }]) {
      expect(await toldOf(0, one)).toMatch(/^warning: KEDA's ScaledObject queue .* to zero and back up/);
    }
  });

  test("says what the ScaledObject will do", async () => {
    await define(customKind("keda.sh", "ScaledObject", "scaledobjects"));
    const paused = (name, value) => scaledObject({}, { [`autoscaling.keda.sh/${name}`]: value });
    for (const [replicas, objects, expected] of [
      [0, [scaledObject(), owned], /^warning.*back up as soon as a trigger is active.*paused-replicas/],
      [0, [scaledObject({ minReplicaCount: 2 }), owned], /^warning.*back up to 2 /],
      [0, [scaledObject({ minReplicaCount: 2, idleReplicaCount: 0 }), owned], /as soon as a trigger/],
      [9, [scaledObject({ maxReplicaCount: 4 }), owned], /^warning.*at most 4/],
      [0, [paused("paused", "true")], /^info.*this count holds/],
      [0, [paused("paused", "false"), owned], /as soon as a trigger/],
      [0, [paused("paused-replicas", "0")], /^info.*this count holds/],
      [0, [paused("paused-replicas", "2")], /^warning.*paused at 2 replicas/],
      [0, [paused("paused-scale-out", "true"), owned], /scaling out is paused/],
      [0, [scaledObject({ scaleTargetRef: { kind: "StatefulSet", name: "web" } })], /^$/],
    ]) {
      expect(await toldOf(replicas, ...objects)).toMatch(expected);
    }
  });
});
