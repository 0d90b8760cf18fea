import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expectAccessible } from "./setup/axe";
import { readDemo } from "./setup/demo";
import { expect, test } from "./setup/fixtures";
import { startServer, type Server } from "./setup/server";

const joinLink = /http:\S+\/join\/[\w-]+/;
const password = "a long enough password";
let folder: string;
let server: Server;

const configure = (config: object) => writeFile(join(folder, "config.yaml"), JSON.stringify(config));

test.beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "countersign-config-"));
  await configure({});
  server = await startServer("start", {
    COUNTERSIGN_CONFIG: join(folder, "config.yaml"),
    // Unlike the other servers of these tests, it waits as long as a real one.
    COUNTERSIGN_CONFIG_SETTLE_SECONDS: "",
    KUBECONFIG: readDemo().kubeconfig,
  });
  await server.until("a link for the first admin", (output) => joinLink.test(output));
});

test.afterAll(async () => {
  await server?.stop();
  await rm(folder, { recursive: true, force: true });
});

test("the first grant says whom it leaves out, and once it has settled its policy can be staffed", async ({
  visitor,
}) => {
  test.slow();
  const [{ page, doorway, heading, main, settings }, ann] = [await visitor(server.url), await visitor(server.url)];
  await page.goto(joinLink.exec(server.output())![0]);
  await doorway.join({ "Your name": "Operator", Email: "operator@example.com", Password: password });
  await expect(heading).toHaveText("Inbox");
  await settings.open("users");
  await ann.page.goto(await settings.invite("ann@example.com", /countersign:approvers/));
  await ann.doorway.join({ "Your name": "Ann", Password: password });
  await expect(ann.heading).toHaveText("Inbox");

  await configure({
    grants: [{ role: "approver", groups: ["sre"] }],
    policy: { breakGlass: [{ groups: ["on-call"] }] },
  });
  const config = async () => (await (await page.request.get("/api/v1/settings")).json()).config;
  await expect.poll(config).toMatchObject({ isSettling: true });
  await settings.open("access");
  await expect(main).toContainText("The configuration has just been edited");
  await expect(main).toContainText("Without the approver role: ann@example.com.");
  await expectAccessible(page);

  await expect.poll(config).toMatchObject({ isSettling: false });
  await settings.open("users");
  await page.getByRole("button", { name: "Edit ann@example.com" }).click();
  for (const name of ["sre", "on-call"]) await settings.dialog.getByRole("checkbox", { name }).check();
  await settings.dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: "ann@example.com" })).toContainText("on-call");
  await expect(main).not.toContainText("Without the approver role");
});
