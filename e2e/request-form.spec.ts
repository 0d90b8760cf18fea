import type { Body } from "@/testing/kube";
import { expect, test } from "./setup/fixtures";
import { loseNextAction } from "./setup/network";

const unsafeNames = [
  ["", /must not be empty/],
  ["  ", /must not be empty/],
  [".", /must not be "\."/],
  ["..", /must not be "\.\."/],
] as const;

const nameFields = [
  { field: "Pod", prefilled: { type: "delete-pod", namespace: "shop" } },
  { field: "Namespace", prefilled: { type: "delete-pod", name: "debug-shell" } },
  { field: "Node", prefilled: { type: "cordon" } },
] as { field: string; prefilled: Record<string, string> }[];

for (const { field, prefilled } of nameFields) {
  test(`refuses an empty or dotted ${field} in the form, and sends nothing`, async ({ signedIn, kube }) => {
    const state = async () => ({
      pods: (await kube.get("/api/v1/namespaces/shop/pods")).items
        .filter(({ metadata }: Body) => !metadata.deletionTimestamp && !metadata.labels?.["job-name"])
        .map(({ metadata }: Body) => metadata.uid),
      cordons: (await kube.get("/api/v1/nodes")).items.map(({ spec }: Body) => spec.unschedulable),
    });
    const before = await state();
    const { page, newRequest: form } = await signedIn("developer");
    const posted: string[] = [];
    page.on("request", (request) => void (request.method() !== "GET" && posted.push(request.url())));
    await page.clock.install();
    await form.open(prefilled);

    for (const [name, message] of unsafeNames) {
      await form.field(field).fill("x/");
      await form.field(field).fill(name);
      // Past the pause after which a valid form asks for its preview.
      await page.clock.runFor(1000);
      await form.field(field).blur();
      await form.submit("This must not get through.");
      await expect(form.field(field)).toHaveAccessibleDescription(message);
      await expect(form.field(field)).toBeFocused();
    }

    expect(posted).toEqual([]);
    expect(before.pods.length).toBeGreaterThan(0);
    expect(await state()).toEqual({ pods: expect.arrayContaining(before.pods), cordons: before.cordons });
  });
}

test("never reads empty, negative or fractional replicas as a count", async ({ signedIn, workload }) => {
  const { newRequest: form } = await signedIn("developer");
  await form.open({ type: "scale", ...workload.target });
  await expect(form.field("Replicas")).toHaveValue("1");
  for (const [text, message] of [
    ["", /required/],
    ["-1", /negative/],
    [" ", /required/],
    ["1.5", /whole number/],
  ] as const) {
    await form.field("Replicas").fill(text);
    await expect(form.field("Replicas")).toHaveAccessibleDescription(message);
    await expect(form.preview).toContainText("The plan appears here");
  }
});

test("says why a DaemonSet cannot be scaled, and offers the same target for a restart", async ({ signedIn }) => {
  const { page, newRequest: form } = await signedIn("developer");
  await form.open({ type: "scale", namespace: "shop", kind: "ds", name: "log-agent" });
  await form.field("Replicas").fill("2");
  await expect(form.preview).toContainText("cannot be scaled");
  await expect(form.submitButton).toBeDisabled();

  await page.getByRole("radio", { name: "Restart" }).check();
  await expect(form.preview).toContainText("Set when it runs");
  await expect(form.submitButton).toBeEnabled();
});

test("refreshes an outdated preview instead of submitting, and keeps what was typed", async ({
  signedIn,
  workload,
}) => {
  const { newRequest: form, main, heading } = await signedIn("developer");
  await form.open({ type: "scale", ...workload.target });
  // The count that the form has read is part of the request, so its arrival would ask for another preview.
  await expect(form.field("Replicas")).toHaveValue("1");
  await form.field("Replicas").fill("4");
  await expect(form.preview).toContainText("from 1 to 4");
  await workload.scaleDirectly(2);

  await form.submit("Typed only once.");
  await expect(main).toContainText("The cluster changed since the preview");
  await expect(form.preview).toContainText("from 2 to 4");
  await expect(form.field("Reason")).toHaveValue("Typed only once.");

  await form.submitButton.click();
  await expect(heading).toContainText("from 2 to 4");
});

test("a submit whose answer is lost can be repeated, and makes one change", async ({ signedIn, workload }) => {
  const { page, newRequest: form, main, review, inbox } = await signedIn("developer");
  await form.open({ type: "restart", ...workload.target });
  await expect(form.preview).toContainText("Restart");
  await loseNextAction(page, "answer");

  await form.submit("The connection drops.");
  await expect(main).toContainText("Countersign did not answer");
  await form.submitButton.click();
  await expect(review.status).toHaveText("Pending");

  await inbox.open("mine");
  await expect(inbox.row(workload.target.namespace)).toHaveCount(1);
});
