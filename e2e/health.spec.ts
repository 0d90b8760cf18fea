import { runCli } from "@/testing/cli";
import { customKind, podTemplate, workload } from "@/testing/objects";
import { expectAccessible } from "./setup/axe";
import { expect, test } from "./setup/fixtures";
import { expectFitsPhone } from "./setup/phone";

/** Proposes a stack with `--wait`, and approves it. `ended` is the command's end. */
async function proposeAndWait({ demo, api, http }, namespace: string, object: object) {
  const env = { COUNTERSIGN_URL: demo.url, COUNTERSIGN_TOKEN: demo.accounts.developer.token };
  const args = [
    "propose",
    "--stack=app",
    `--cluster=${demo.cluster}`,
    `-n${namespace}`,
    "-f-",
    "--reason=New",
    "--wait",
  ];
  const ended = runCli(args, { env, input: JSON.stringify(object) });
  const listed = async () => (await http.approver.get(`/changes?namespace=${namespace}`)).body.items;
  await expect.poll(listed, { timeout: 60_000 }).toHaveLength(1);
  return { change: await api.approve(await api.change((await listed())[0].id)), ended };
}

test("a resource that nothing reports on is named, and --wait ends with 0", async ({
  demo,
  api,
  http,
  kube,
  signedIn,
}) => {
  // Its operator is given 15 seconds to speak.
  test.slow();
  const namespace = await kube.namespace("e2e");
  const group = `${namespace}.example.com`;
  const definition = customKind(group, "Queue", "queues");
  Object.assign(definition.spec.versions[0], { subresources: { status: {} } });
  await kube.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition);
  await expect.poll(async () => JSON.stringify(await kube.get("/apis"))).toContain(group);
  const queue = { apiVersion: `${group}/v1`, kind: "Queue", metadata: { name: "orders" }, spec: { size: 1 } };
  const { change, ended } = await proposeAndWait({ demo, api, http }, namespace, queue);
  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining(`unknown: Queue ${namespace}/orders`) });

  const { page, main, review } = await signedIn("developer");
  await review.open(change);
  await expect(review.status).toContainText("Health unknown");
  await expect(main).toContainText(/nothing shows whether it works.*Queue \S+orders/);
  await expectAccessible(page);
  await expectFitsPhone(page);
});

test("a crash loop ends --wait with 16, shows its Pod, and is still told once the change is superseded", async ({
  demo,
  api,
  http,
  kube,
  signedIn,
}) => {
  test.slow();
  const namespace = await kube.namespace("e2e");
  // The sandbox's kubelet leaves a Pod with a gate alone, so the test can report on it from the start.
  const { metadata, spec } = podTemplate("cart");
  const template = { metadata, spec: { ...spec, schedulingGates: [{ name: "example.com/held" }] } };
  const { change, ended } = await proposeAndWait(
    { demo, api, http },
    namespace,
    workload("Deployment", "cart", { template }),
  );
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  await expect.poll(async () => (await kube.get(pods)).items).toHaveLength(1);
  const { name } = (await kube.get(pods)).items[0].metadata;
  // It ran for a minute, so it is not steady again until it has outlasted that.
  const at = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();
  const lastState = { terminated: { reason: "Error", exitCode: 1, startedAt: at(-55), finishedAt: at(5) } };
  const running = { name: "app", image: "", imageID: "", ready: true, state: { running: { startedAt: at(5) } } };
  const conditions = [{ type: "Ready", status: "True" }];
  const containerStatuses = [{ ...running, restartCount: 3, lastState }];
  await kube.patch(`${pods}/${name}/status`, { status: { phase: "Running", conditions, containerStatuses } });
  expect(await ended).toMatchObject({ code: 16, stdout: expect.stringContaining("keeps crashing") });

  const { page, main, review } = await signedIn("approver");
  await review.open(change);
  await expect(review.region("Cause")).toContainText(/Ready, after 3 restarts.*Error, exit code 1/);
  await api.approve(await api.submit({ type: "restart", namespace, kind: "deploy", name: "cart" }));
  await expect(review.status).toContainText("Superseded", { timeout: 45_000 });
  await expect(main).toContainText(/a later one overtook it.*keeps crashing/);
  await expectAccessible(page);
  await expectFitsPhone(page);
});
