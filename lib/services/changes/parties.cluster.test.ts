import { expect } from "vitest";
import { join } from "@/lib/services/accounts/join";
import { resetUser } from "@/lib/services/accounts/reset";
import { createServiceAccount } from "@/lib/services/accounts/service-accounts";
import { createToken } from "@/lib/services/accounts/tokens";
import { updateUser } from "@/lib/services/accounts/users";
import { callerOfCookie, callerOfToken } from "@/lib/services/web/authenticate";
import { test } from "@/testing/cluster-test";
import { email } from "@/testing/installation";
import { cookieHeaders, password } from "@/testing/sign-in";
import { breakGlass } from "./break-glass";
import { listChanges } from "./list";
import { rejectChange } from "./reject";
import { replanChange } from "./replan";

const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });
const onBehalfOf = email("approver");

async function pipeline(cs) {
  const { id } = await createServiceAccount(cs.admin, { name: "ci", groups: ["countersign:admins", "on-call"] });
  const { token } = await createToken(cs.admin, { name: "deploy", serviceAccountId: id });
  return callerOfToken(cs.app, `Bearer ${token}`);
}

test("a service account in the admins' group requests for a person, and does nothing more", async ({ cs, space }) => {
  await space.deploy("cart", 0);
  await cs.configure({ policy: { breakGlass: [{ groups: ["on-call"] }] } });
  const ci = await pipeline(cs);
  const intent = space.scale("cart", 1);
  for (const nobody of [undefined, email("unknown"), ci.actor.email])
    await refused(cs.submit(intent, { onBehalfOf: nobody }, ci), "invalid-input");
  await refused(cs.submit(intent, { onBehalfOf, breakGlass: true }, ci), "forbidden");
  await refused(createToken(ci, { name: "more" }), "forbidden");
  await refused(updateUser(ci, { id: cs.admin.actor.id, disabled: true }), "forbidden");
  const others = await cs.submit(intent);
  await refused(cs.approve(others, ci), "forbidden");
  await refused(rejectChange(ci, { id: others.id, comment: "No." }), "forbidden");
  await refused(breakGlass(ci, { id: others.id, digest: others.plan.digest, reason: "Now." }), "forbidden");

  const change = await cs.submit(intent, { onBehalfOf }, ci);
  const told = { onBehalfOf: { email: onBehalfOf }, signIn: { method: "token", token: "deploy" } };
  expect(change).toMatchObject({
    ...told,
    timeline: [{ details: told }],
    waitingFor: { people: ["second", "shopkeeper"] },
  });
  expect((await listChanges(cs.approver, { view: "mine" })).items).toMatchObject([{ id: change.id }]);
  const replanned = await replanChange(cs.second, { id: change.id });
  await refused(cs.approve(replanned, cs.approver), "self-approval");
  await refused(cs.approve(replanned, cs.admin), "self-approval");
  expect((await cs.finish(await cs.approve(replanned, cs.second))).status).toBe("succeeded");
});

test("a routine change for a person runs by itself, until that person is disabled", async ({ cs, space }) => {
  await space.deploy("cart", 1);
  await cs.configure({
    policy: { rules: [{ name: "routine", match: { risks: ["low", "medium"] }, automatic: true }] },
  });
  const ci = await pipeline(cs);
  const request = (replicas) => cs.submit(space.scale("cart", replicas), { onBehalfOf }, ci);
  expect(await cs.finish(await request(2))).toMatchObject({ status: "succeeded", automatic: true });
  await cs.stopWorkers();

  const change = await request(3);
  await updateUser(cs.admin, { id: cs.approver.actor.id, disabled: true });
  expect(await cs.finish(change)).toMatchObject({
    status: "failed",
    results: [],
    statusDetail: expect.stringContaining("who is disabled"),
  });
  await refused(replanChange(ci, { id: change.id }), "forbidden");
  await refused(request(4), "invalid-input");
});

test("an admin who approves their own request through a reset account is on the change and in the trail", async ({
  cs,
  space,
}) => {
  await space.deploy("cart", 0);
  const change = await cs.submit(space.scale("cart", 1), { run: "manual" }, cs.admin);
  const { url } = await resetUser(cs.admin, { id: cs.approver.actor.id });
  const taken = await callerOfCookie(
    cs.app,
    cookieHeaders(await join(cs.app, { token: url.split("/").at(-1), password })),
  );
  const { token } = await createToken(taken, { name: "quiet" });

  const approved = await cs.approve(change, await callerOfToken(cs.app, `Bearer ${token}`));
  const ties = [{ severity: "warning", message: expect.stringContaining(`admin reset the password of ${onBehalfOf}`) }];
  const signIn = { method: "token", token: "quiet" };
  expect(approved).toMatchObject({ ties, approvals: [{ signIn }] });
  expect(approved.timeline.at(-1)).toMatchObject({ action: "change.approved", details: { ties, signIn } });
});
