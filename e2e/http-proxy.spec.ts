import { expect, test } from "./setup/fixtures";
import { expectProblem } from "./setup/http";

const k8s = "/clusters/sandbox/k8s";
const shop = `${k8s}/api/v1/namespaces/shop`;

test("the guest can neither plan, read nor list anything outside shop", async ({ http: { guest }, api, workload }) => {
  const elsewhere = await api.submit(workload.scaleIntent(2));
  expect((await guest.get(`${shop}/pods`)).body.kind).toBe("PodList");
  for (const path of ["namespaces/payments/pods", "namespaces/payments", "namespaces", "pods", "nodes"]) {
    expectProblem(await guest.get(`${k8s}/api/v1/${path}`), 403, "forbidden");
  }
  for (const intent of [elsewhere.intent, { type: "cordon", cluster: "sandbox", name: "node-1" }]) {
    expectProblem(await guest.post("/plans", { intent }), 403, "forbidden");
    expectProblem(await guest.post("/changes", { intent, reason: "Not mine to ask." }), 403, "forbidden");
  }
  expectProblem(await guest.get(`/changes/${elsewhere.id}`), 404, "not-found");
  expectProblem(await guest.post(`/changes/${elsewhere.id}/comment`, { comment: "Hello" }), 404, "not-found");
  for (const path of ["/changes", "/audit", "/audit/export", "/clusters/sandbox/namespaces"]) {
    const { text } = await guest.get(path);
    expect(text, path).toContain("shop");
    expect(text, path).not.toMatch(new RegExp(`payments|node-3|${workload.target.namespace}`));
  }
});

test("an odd path never reads something other than what it names", async ({ http: { guest, admin } }) => {
  for (const tail of [
    ...["../payments/pods", "%2e%2e/payments/pods", "..%2fpayments%2fpods", "%252e%252e/payments/pods"],
    ...["pods/../../payments/pods", "..\\payments\\pods", "../../pods"],
    ...[
      "pods/",
      "pods/.",
      "pods/%2e",
      "pods/..",
      "pods/x/..",
      "pods/%20",
      "pods/%00",
      "pods/%",
      "pods/%ff",
      "pods/a%3Fb",
    ],
    ...["pods//", "/../payments/pods", "pods?watch=true"],
  ]) {
    const first = await guest.get(`${shop}/${tail}`);
    // Next.js redirects a path with a backslash or a doubled slash before any route sees it.
    const { asked, status } =
      first.status === 308 ? await guest.get(first.headers.location!.replace("/api/v1", "")) : first;
    expect.soft([403, 404, 422], `${asked} gave ${status}`).toContain(status);
  }
  for (const subresource of ["exec", "attach", "portforward", "proxy", "log"]) {
    expectProblem(await admin.get(`${shop}/pods/debug-shell/${subresource}`), 403, "forbidden");
  }
});

test("not even an admin gets a Secret's value", async ({ http: { admin }, kube }) => {
  const name = "orders-db-credentials";
  const { password } = (await kube.get(`/api/v1/namespaces/shop/secrets/${name}`)).data;
  for (const path of [`${shop}/secrets/${name}`, `${shop}/%73ecrets`, `${k8s}/api/v1/secrets`]) {
    for (const accept of ["*/*", "application/yaml", "application/json;as=Table;g=meta.k8s.io;v=v1"]) {
      const { text } = await admin.send("GET", path, undefined, { accept });
      expect(text).toContain('"password":"(hidden)"');
      expect(text).not.toContain(password);
      expect(text).not.toContain(atob(password));
    }
  }
});
