import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { expect, test } from "./setup/fixtures";
import { clientOf, expectProblem } from "./setup/http";

const reason = "More traffic is expected.";

test("no token, no such thing, the wrong method and too much text each give a problem document", async ({
  http: { developer, nobody },
}) => {
  const restart = { type: "restart", cluster: "sandbox", namespace: "shop", kind: "Deployment", name: "catalog" };
  for (const path of ["/me", "/changes", "/audit", "/events", "/clusters/sandbox/k8s/api/v1/pods"]) {
    const answer = await nobody.get(path);
    expectProblem(answer, 401, "unauthenticated");
    expect(answer.headers["www-authenticate"]).toBe("Bearer");
  }
  for (const authorization of ["Bearer cs_unknown", "Bearer", "Basic YTpi", `Bearer ${"x".repeat(5000)}`]) {
    expectProblem(await nobody.post("/plans", { intent: restart }, { authorization }), 401, "unauthenticated");
  }
  expectProblem(await developer.get("/users"), 403, "forbidden");
  for (const path of ["/nowhere", "/changes/unknown", "/clusters/unknown/k8s/api/v1/pods"]) {
    expectProblem(await developer.get(path), 404, "not-found");
  }
  for (const [method, path, allow] of [
    ["GET", "/plans", "POST"],
    ["DELETE", "/changes", "GET, POST"],
    ["GET", "/changes/unknown/approve", "POST"],
    ["PUT", "/me", "GET"],
    ["DELETE", "/clusters/sandbox/k8s/api/v1/namespaces/shop/pods", "GET"],
  ] as const) {
    const answer = await developer.send(method, path);
    expectProblem(answer, 405, "method-not-allowed");
    expect.soft(answer.headers.allow).toBe(allow);
  }

  const tooLong = await developer.post("/changes", { intent: restart, reason: "x".repeat(10_001) });
  expectProblem(tooLong, 413, "too-large");
  expect(tooLong.body.detail).toContain("10,000");
});

test("bad input is refused as invalid, and stores nothing", async ({
  http: { developer, approver },
  api,
  workload,
}) => {
  const change = await api.submit(workload.scaleIntent(2));
  const restart = { type: "restart", cluster: "sandbox", ...workload.target };
  const scale = { ...restart, type: "scale" };
  const bodies = [
    ...["", "{", "null", "[]", "7", '"text"', '{"__proto__":{"reason":"x"}}', "[".repeat(50_000) + "]".repeat(50_000)],
    ...[
      ...[null, [], "scale", { type: "constructor" }, { ...restart, extra: 1 }, { ...restart, name: { not: "" } }],
      ...["a\0b", "\ud800", "a/b", "%2e%2e"].map((name) => ({ ...restart, name })),
      ...[undefined, null, -1, 1.5, "3", 2 ** 31, 1e300].map((replicas) => ({ ...scale, replicas })),
    ].map((intent) => ({ intent, reason })),
    ...[undefined, " ", 7, "a\0b", "\ud800"].map((text) => ({ intent: restart, reason: text })),
    ...["later", { at: "2001-01-01T00:00:00Z" }, { at: "2030-02-31T00:00:00Z" }].map((run) => ({
      intent: restart,
      reason,
      run,
    })),
  ];
  for (const body of bodies) expectProblem(await developer.post("/changes", body), 422, "invalid-input");
  for (const body of [{}, { digest: 1 }, { digest: change.plan.digest, comment: [] }]) {
    expectProblem(await approver.post(`/changes/${change.id}/approve`, body), 422, "invalid-input");
  }
  for (const path of ["/changes", "/audit"]) {
    for (const query of ["limit=0", "limit=1.5", "limit=NaN", "cursor=x", `cursor=${"9".repeat(30)}`]) {
      expectProblem(await developer.get(`${path}?${query}`), 422, "invalid-input");
    }
  }
  expectProblem(await developer.get("/changes?status=done"), 422, "invalid-input");

  for (const odd of ["%00", "%ff", "%", "%27%22", "%ED%A0%80", "x".repeat(3000)]) {
    for (const path of [`/changes/${odd}`, `/changes?q=${odd}`, `/audit?change=${odd}`, `/clusters/${odd}/kinds`]) {
      const { asked, status } = await developer.get(path);
      expect.soft(status, asked).toBeLessThan(500);
    }
  }
  const stored = await developer.get(`/changes?namespace=${workload.target.namespace}`);
  expect(stored.body.items).toMatchObject([{ id: change.id, status: "pending" }]);
});

test("an empty or dotted name is refused for a Pod, a namespace and a node, and every Pod survives", async ({
  http: { admin },
  kube,
}) => {
  const pods = async () =>
    (await kube.get("/api/v1/namespaces/payments/pods")).items.map(({ metadata }) => [
      metadata.uid,
      metadata.deletionTimestamp,
    ]);
  const before = await pods();
  expect(before).not.toEqual([]);
  for (const value of ["", "  ", ".", ".."]) {
    for (const [path, intent] of [
      ["intent.name", { type: "delete-pod", namespace: "payments", name: value }],
      ["intent.name", { type: "delete-pod", namespace: "payments", name: value, force: true }],
      ["intent.namespace", { type: "delete-pod", namespace: value, name: "ledger" }],
      ["intent.name", { type: "cordon", name: value }],
      ["intent.name", { type: "uncordon", name: value }],
    ] as const) {
      const body = { intent: { cluster: "sandbox", ...intent } };
      for (const answer of [await admin.post("/plans", body), await admin.post("/changes", { ...body, reason })]) {
        expectProblem(answer, 422, "invalid-input");
        expect(answer.body.findings).toMatchObject([{ code: "invalid-name", path }]);
      }
    }
  }
  expect(await pods()).toEqual(before);
});

test("the sign-in cookie approves nothing when another site sends it", async ({ demo, api, workload, request }) => {
  const { email, password } = demo.accounts.approver;
  await expect(await request.post(`${demo.url}/api/auth/sign-in/email`, { data: { email, password } })).toBeOK();
  const { cookies } = await request.storageState();
  const browser = clientOf(demo.url, { cookie: cookies.map(({ name, value }) => `${name}=${value}`).join("; ") });
  const { id, plan } = await api.submit(workload.scaleIntent(2), { run: "manual" });
  const approve = (headers: Record<string, string>) =>
    browser.post(`/changes/${id}/approve`, { digest: plan.digest }, headers);

  for (const origin of ["https://elsewhere.example", "null", "http://127.0.0.1:1"]) {
    expectProblem(await approve({ origin }), 403, "forbidden");
  }
  for (const site of ["cross-site", "same-site"]) {
    expectProblem(await approve({ "sec-fetch-site": site }), 403, "forbidden");
  }
  expect((await browser.get(`/changes/${id}`)).body.status).toBe("pending");
  expect((await approve({ origin: demo.url, "sec-fetch-site": "same-origin" })).body.status).toBe("approved");
});

test("a stranger's large body is refused before it is sent, whatever the path and the method", async ({ demo }) => {
  for (const [method, path] of [
    ["POST", "/"],
    ["POST", "/sign-in"],
    ["POST", "/join/unknown"],
    ["PUT", "/healthz"],
    ["POST", "/api/v1/changes/%41/approve"],
    ["POST", "/api/nowhere"],
  ]) {
    const headers = { "content-length": 40_000_000, cookie: "countersign.session_token=made.up" };
    const asking = httpRequest(demo.url + path, { method, headers });
    asking.flushHeaders();
    const [{ statusCode }] = await once(asking, "response");
    asking.destroy();
    expect.soft(statusCode, path).toBe(401);
  }
});

test("a large request from a page whose sign-in has ended leads to the sign-in page", async ({
  signedIn,
  workload,
}) => {
  const { page, newRequest: form } = await signedIn("developer");
  await form.open({ type: "scale", ...workload.target });
  await form.field("Replicas").fill("2");
  // Only the action loses its cookie, so that no other request of the page can be the one that leads there.
  await page.route("**/new?*", async (route) => {
    if (route.request().method() !== "POST") return route.fallback();
    const response = await route.fetch({ headers: { ...route.request().headers(), cookie: "" } });
    await route.fulfill({ response });
  });
  const refused = page.waitForResponse((answer) => answer.status() === 401);
  const left = page.waitForRequest(/\/sign-in\?next=%2Fnew/);
  await form.submit("語".repeat(9000));
  await Promise.all([refused, left]);
});
