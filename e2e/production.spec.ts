import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { operatorGroup } from "@/lib/config/schema";
import { startFaultProxy, type FaultProxy } from "@/testing/fault-proxy";
import { startReceiver } from "@/testing/receiver";
import { expectAccessible } from "./setup/axe";
import { readDemo } from "./setup/demo";
import { expect, test } from "./setup/fixtures";
import { startServer } from "./setup/server";

const admin = { email: "operator@example.com", password: "a long enough password" };
const metricsToken = "the-token-of-a-scraper";
const joinLink = /http:\S+\/join\/[\w-]+/;

let proxy: FaultProxy;
let server: Awaited<ReturnType<typeof startServer>>;
let receiver: Awaited<ReturnType<typeof startReceiver>>;
let printed: string;

// Each test goes on from the one before it.
test.describe.configure({ mode: "serial" });

test.beforeAll(async () => {
  proxy = await startFaultProxy(readDemo().kubeconfig);
  receiver = await startReceiver();
  const config = join(dirname(proxy.kubeconfig), "config.yaml");
  await writeFile(config, "notifications: { receivers: [{ name: team, format: slack, urlEnv: TEAM_URL }] }");
  server = await startServer("start", {
    COUNTERSIGN_CONFIG: config,
    COUNTERSIGN_METRICS_TOKEN: metricsToken,
    TEAM_URL: `${receiver.url}/team/hidden`,
    KUBECONFIG: proxy.kubeconfig,
  });
  printed = await server.until("a link for the first admin", (output) => joinLink.test(output));
});

test.afterAll(async () => {
  await server?.stop();
  await proxy?.stop();
  receiver?.stop();
});

test("npm start has no demo accounts, and prints a link that creates the first admin", async ({ visitor }) => {
  const { page, doorway, heading, settings } = await visitor(server.url);
  await page.goto("/");
  await expect(heading).toHaveText("Sign in");
  await expect(doorway.demoAccounts).toHaveCount(0);

  const [link] = joinLink.exec(printed)!;
  await page.goto(link);
  await expect(page.getByLabel("Your name")).toBeVisible();
  await expectAccessible(page);
  await doorway.join({ "Your name": "Operator", Email: admin.email, Password: admin.password });
  await expect(heading).toHaveText("Inbox");
  await settings.open("users");
  await expect(page.getByRole("table", { name: "Users" }).getByRole("row")).toHaveText([/Account/, /operator@example/]);

  await page.goto(link);
  await expect(heading).toHaveText("This link no longer works");
});

test("an approved change outlasts an outage of the cluster and kill -9 of the server, and runs once", async ({
  visitor,
  workload,
}) => {
  test.slow();
  const { page, doorway, heading, main, newRequest: form, inbox, review, settings } = await visitor(server.url);
  const colleague = await visitor(server.url);
  const reason = "Made before the outage.";
  const writes = () => proxy.requests.filter(({ method, url }) => method === "PATCH" && !url.includes("dryRun"));

  await test.step("one admin requests, and invites another to approve", async () => {
    await page.goto("/sign-in");
    await doorway.signIn(admin);
    await expect(heading).toHaveText("Inbox");
    await settings.open("users");
    await colleague.page.goto(await settings.invite("colleague@example.com", new RegExp(operatorGroup)));
    await colleague.doorway.join({ "Your name": "Colleague", Password: admin.password });
    await expect(colleague.heading).toHaveText("Inbox");
    await form.open({ type: "scale", ...workload.target });
    await form.field("Replicas").fill("3");
    await form.submit(reason);
    await expect(review.status).toHaveText("Pending");
  });

  await test.step("the cluster goes down, and the server is killed with the change approved", async () => {
    proxy.intercept(() => "drop");
    await colleague.inbox.row(reason).click();
    await colleague.review.button("Approve").click();
    await expect(main).toContainText("Waiting for the cluster");
    await server.kill();
    await expect(main).toContainText("The connection to Countersign is lost");
    await server.restart();
  });

  await test.step("pages say that the cluster is down, and show what is stored", async () => {
    await inbox.open("all");
    await expect(main).toContainText("cannot be reached");
    await inbox.row(reason).click();
    await expect(review.diff.getByRole("insertion")).toHaveText("3");
    await expect(review.timeline).toContainText("Colleague approved");

    await form.open({ type: "restart", ...workload.target });
    await expect(form.preview).toContainText("There is no preview");
    await settings.open("clusters");
    await expect(page.getByRole("table", { name: "Clusters" })).toContainText("Unreachable");
    await page.goto("/cluster");
    await expect(main).toContainText("is not answering");
    await expectAccessible(page);
    expect([writes(), await workload.replicas()]).toEqual([[], 1]);
  });

  await test.step("the cluster comes back, open pages recover, and the change runs", async () => {
    proxy.intercept(undefined);
    await expect(page.getByRole("row", { name: /shop\/cart/ })).toBeVisible();
    await expect(main).not.toContainText("cannot be reached");
    await expect(colleague.review.status).toContainText("Succeeded");
    await expect(colleague.review.timeline).toContainText("resumed the run");
    expect([writes().length, await workload.replicas()]).toEqual([1, 3]);
  });

  await test.step("the team's channel heard of it, and Settings sends a test there", async () => {
    await settings.open("notifications");
    await page.getByRole("button", { name: "Send a test to team" }).click();
    await expect(main).toContainText("The test reached team.");
    await expect(page.getByRole("table", { name: "Receivers" })).toContainText("Delivered");
    // The kill may have cut into the delivery of the first message, which then waits for its lease.
    const heard = receiver.received.map(({ json }) => json.text.replace(/ \(.*/, ""));
    expect(heard).toEqual(expect.arrayContaining(["#1 needs review", "A test from Countersign"]));
  });

  await test.step("the metrics take their token, and count what the worker and the routes did", async () => {
    expect((await fetch(`${server.url}/metrics`)).status).toBe(401);
    const answer = await fetch(`${server.url}/metrics`, { headers: { authorization: `Bearer ${metricsToken}` } });
    const text = await answer.text();
    expect(text).toContain('countersign_runs_total{status="succeeded"} 1\n');
    expect(text).toMatch(/^countersign_plan_duration_seconds_count [1-9]/m);
    expect(text).toMatch(/^countersign_cluster_request_duration_seconds_count.*code="none".* [1-9]/m);
    expect(text).toMatch(/^process_resident_memory_bytes \d/m);
    expect(text).not.toContain(workload.target.namespace);
  });

  await test.step("SIGTERM ends readiness and event streams, and lets a request and a write finish", async () => {
    const [{ name: cluster }] = (await (await page.request.get("/api/v1/clusters")).json()).items;
    const post = (who: typeof page, path: string, data: object) => who.request.post(`/api/v1${path}`, { data });
    const change = await (
      await post(page, "/changes", { intent: { ...workload.scaleIntent(2), cluster }, reason })
    ).json();
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
    const events = await fetch(`${server.url}/api/v1/events?secret=hidden`, { headers: { cookie } });
    const held = new Map<string, () => void>();
    proxy.intercept(({ method, url }) => {
      const what = url.includes("limit=7") ? "read" : method === "PATCH" && !url.includes("dryRun") && "write";
      if (what) return new Promise<void>((release) => held.set(what, release));
    });
    await post(colleague.page, `/changes/${change.id}/approve`, { digest: change.plan.digest });
    const read = page.request.get(`/api/v1/clusters/${cluster}/k8s/api/v1/namespaces/shop/pods?limit=7`);
    await expect.poll(() => held.size).toBe(2);

    const exit = server.terminate();
    await events.text();
    const [ready, alive] = await Promise.all([fetch(`${server.url}/readyz`), fetch(`${server.url}/healthz`)]);
    expect([ready.status, alive.status]).toEqual([503, 200]);
    held.get("write")!();
    await expect.poll(() => server.output().match(/"change\.succeeded"/g)?.length).toBe(2);
    held.get("read")!();
    await expect(await read).toBeOK();
    expect([await exit, writes().length, await workload.replicas()]).toEqual([0, 2, 2]);
  });

  await test.step("all that the server printed is JSON, with no secret from a path or a query", async () => {
    const isNpms = (line: string) => line.startsWith("npm warn ") || line === "" || line.startsWith("> ");
    const log = server
      .output()
      .split("\n")
      .filter((line) => !isNpms(line))
      .map((line) => JSON.parse(line));
    const requests = log.filter(({ msg }) => msg === "request");
    expect(log.at(-1).msg).toBe("Stopped");
    expect(requests).toContainEqual(expect.objectContaining({ method: "GET", route: "/join/[token]", status: 200 }));
    expect(requests.findLast(({ route }) => route === "/api/v1/changes/[id]/approve")).toMatchObject({
      method: "POST",
      status: 200,
      durationMs: expect.any(Number),
      user: "colleague@example.com",
    });
    expect(JSON.stringify(requests)).not.toMatch(/\/join\/\w/);
    expect(server.output()).not.toMatch(new RegExp(`hidden|${metricsToken}|${admin.password}`));
  });
});
