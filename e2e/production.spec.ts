import { operatorGroup } from "@/lib/config/schema";
import { startFaultProxy, type FaultProxy } from "@/testing/fault-proxy";
import { readDemo } from "./setup/demo";
import { expect, test } from "./setup/fixtures";
import { startServer } from "./setup/server";

const admin = { email: "operator@example.com", password: "a long enough password" };
const joinLink = /http:\S+\/join\/[\w-]+/;

let proxy: FaultProxy;
let server: Awaited<ReturnType<typeof startServer>>;
let printed: string;

// The second test signs in as the admin that the first creates.
test.describe.configure({ mode: "serial" });

test.beforeAll(async () => {
  proxy = await startFaultProxy(readDemo().kubeconfig);
  server = await startServer("start", { KUBECONFIG: proxy.kubeconfig });
  printed = await server.until("a link for the first admin", (output) => joinLink.test(output));
});

test.afterAll(async () => {
  await server?.stop();
  await proxy?.stop();
});

test("npm start has no demo accounts, and prints a link that creates the first admin", async ({ visitor }) => {
  const { page, doorway, heading, settings } = await visitor(server.url);
  await page.goto("/");
  await expect(heading).toHaveText("Sign in");
  await expect(doorway.demoAccounts).toHaveCount(0);

  const [link] = joinLink.exec(printed)!;
  await page.goto(link);
  await doorway.join({ "Your name": "Operator", Email: admin.email, Password: admin.password });
  await expect(heading).toHaveText("Inbox");
  await settings.open("users");
  await expect(page.getByRole("table", { name: "Users" }).getByRole("row")).toHaveText([/User/, /operator@example/]);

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
});
