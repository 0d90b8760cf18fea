import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished } from "vitest";
import { exportAudit } from "@/lib/services/audit/list";
import { rejectChange } from "@/lib/services/changes/control";
import { replanChange } from "@/lib/services/changes/submit";
import { admin, test } from "@/testing/cluster-test";
import { email, eventually, grantsWith } from "@/testing/installation";
import { signingSecret, startReceiver } from "@/testing/receiver";
import { object, stackOf } from "@/testing/stacks";
import { startNotifier } from "./notifier";

test("receivers and auditors hear how changes went, and no Secret's value", async ({ cs, space, proxy }) => {
  const remote = await startReceiver();
  onTestFinished(remote.stop);
  for (const [name, text] of Object.entries({
    hook: `${remote.url}/hook/`,
    chat: `${remote.url}/chat/`,
    signingSecret,
  }))
    await writeFile(join(cs.app.settings.dataDir, name), text);
  const receivers = [
    { name: "hook", format: "webhook", urlFile: "hook", secretFile: "signingSecret", namespaces: [space.name] },
    { name: "chat", format: "slack", urlFile: "chat" },
  ];
  await cs.configure({
    clusters: [{ name: "sandbox", environment: "production", kubeconfig: proxy.kubeconfig }],
    notifications: { receivers },
    grants: [...grantsWith(space.name), { role: "requester", groups: ["on-call"] }],
    policy: {
      rules: [{ name: "restarts", match: { intents: ["restart"] }, automatic: true }],
      blockers: [{ codes: ["scale-to-zero"] }],
      breakGlass: [{ groups: ["on-call"] }],
    },
  });
  await space.deploy("cart", 1);
  await admin.post(space.core("secrets"), object("v1", "Secret", "db", { stringData: { key: "hidden-old" } }));

  const stack = stackOf(space, [object("v1", "Secret", "db", { stringData: { key: "hidden-new" } })], {
    takeOver: true,
  });
  const secret = await cs.approved(stack);
  await admin.patch(space.core("secrets/db"), { stringData: { key: "hidden-third" } });
  await cs.finish(secret);
  await replanChange(cs.developer, { id: secret.id });
  await rejectChange(cs.approver, { id: secret.id, comment: "Not today." });
  await cs.submit(space.restart("cart"), { run: "manual" });
  await cs.finish(await cs.submit(space.scale("cart", 0), { breakGlass: true }, await cs.as("pager", ["on-call"])));

  const notifier = startNotifier(cs.app, { pollMs: 10 });
  await eventually(() => expect(remote.received).toHaveLength(14), 10_000).finally(notifier.stop);
  expect(remote.at("hook").map(({ json: { type, data } }) => [type, data.actor?.name, data.detail])).toEqual([
    ["change.needs_review", "developer", undefined],
    ["change.approved", "approver", undefined],
    ["change.stale", undefined, undefined],
    ["change.needs_review", "developer", undefined],
    ["change.rejected", "approver", "Not today."],
    ["change.approved", undefined, "The policy declares it routine: restarts."],
    ["change.break_glass", "pager", "A test needs it."],
  ]);
  expect(remote.at("hook")[0].json.data.actor).toEqual({
    id: cs.developer.actor.id,
    name: "developer",
    email: email("developer"),
  });
  expect(remote.at("chat")[3].json.text).toMatch(/^#1 needs review again \(sandbox \[production\], \w+ risk\)$/);
  expect(remote.at("hook")[0].json.data.clusters).toEqual([{ name: "sandbox", environment: "production" }]);

  let csv = "";
  for await (const chunk of exportAudit(cs.viewer, { format: "csv" }).text) csv += chunk;
  expect(parse(csv, { bom: true, columns: true })).toMatchObject([
    {
      status: "succeeded",
      approved_at_utc: "",
      exceptions: expect.stringMatching(
        /^Break-glass by pager .*\n.* not yet reviewed\nPolicy overridden \(scale-to-zero\)/,
      ),
    },
    { approvers: "", exceptions: "Approved automatically. The policy declares it routine: restarts." },
    { plans: "2", approvers: "", started_at_utc: "", rejection: `approver <${email("approver")}>: Not today.` },
  ]);
  // Base64 of "hidden".
  expect(csv + JSON.stringify(remote.received)).not.toMatch(/hidden-|aGlkZGVu/);
});
