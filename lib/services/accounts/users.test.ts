import { afterAll, expect, test } from "vitest";
import { operatorGroup } from "@/lib/config/schema";
import { listAuditEntries } from "@/lib/services/audit/list";
import { callerOfCookie, callerOfToken } from "@/lib/services/web/authenticate";
import { email, install } from "@/testing/installation";
import { cookieHeaders, giveEveryoneThePassword, password } from "@/testing/sign-in";
import { inviteUser, revokeInvitation } from "./invite";
import { describeSettings } from "./me";
import { createToken } from "./tokens";
import { describeDirectory, updateUser } from "./users";

const cs = await install();
afterAll(cs.close);
const forbidden = (promise) => expect(promise).rejects.toMatchObject({ code: "forbidden" });

test("only an admin of everything manages users or sees the others' grants", async () => {
  const { id } = cs.approver.actor;
  await forbidden(updateUser(cs.approver, { id, groups: [operatorGroup] }));
  await forbidden(inviteUser(cs.approver, { email: email("new"), groups: [] }));
  await forbidden(revokeInvitation(cs.approver, { id }));
  await forbidden(describeDirectory(cs.approver));
  expect(describeSettings(cs.approver).grants).toMatchObject([{ users: [email("approver")] }]);
});

test("a disabled user's cookie, token and password all stop working, and it is audited", async () => {
  await giveEveryoneThePassword(cs.app);
  const { id } = cs.developer.actor;
  const headers = cookieHeaders(await cs.app.auth.signIn(email("developer"), password));
  const { token } = await createToken(cs.developer, { name: "ci" });
  const recognised = async () =>
    [await callerOfCookie(cs.app, headers), await callerOfToken(cs.app, `Bearer ${token}`)].map(
      (caller) => caller?.actor.id,
    );
  expect(await recognised()).toEqual([id, id]);

  await updateUser(cs.admin, { id, disabled: true });
  expect(await recognised()).toEqual([undefined, undefined]);
  await expect(cs.app.auth.signIn(email("developer"), password)).rejects.toThrow("disabled");
  expect((await listAuditEntries(cs.admin, {})).items.slice(0, 2)).toMatchObject([
    { action: "user.sign-in-failed" },
    { action: "user.updated", details: { userId: id, disabled: true } },
  ]);

  await updateUser(cs.admin, { id, disabled: false });
  expect(await recognised()).toEqual([undefined, id]);
});

test("admins can shut out neither themselves nor, at the same moment, each other", async () => {
  for (const name of ["one", "two"])
    await updateUser(cs.admin, { id: (await cs.as(name)).actor.id, groups: [operatorGroup] });
  const [one, two] = [await cs.as("one"), await cs.as("two")];
  await forbidden(updateUser(one, { id: one.actor.id, disabled: true }));
  await forbidden(updateUser(one, { id: one.actor.id, groups: [] }));
  const results = await Promise.allSettled([
    updateUser(one, { id: two.actor.id, disabled: true }),
    updateUser(two, { id: one.actor.id, disabled: true }),
  ]);
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});
