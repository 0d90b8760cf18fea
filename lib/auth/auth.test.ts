import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { listAuditEntries } from "@/lib/services/audit/list";
import { email, install } from "@/testing/installation";
import { cookieHeaders, giveEveryoneThePassword, password } from "@/testing/sign-in";

const cs = await install();
afterAll(cs.close);
await giveEveryoneThePassword(cs.app);
const { auth, settings, store } = cs.app;

function post(route, body, headers = new Headers()) {
  const all = { ...Object.fromEntries(headers), "content-type": "application/json", origin: settings.url };
  return auth.handle(
    new Request(`${settings.url}/api/auth/${route}`, { method: "POST", headers: all, body: JSON.stringify(body) }),
  );
}
const signIn = (name, typed = password) => post("sign-in/email", { email: email(name), password: typed });
const sessionOf = async (name) => cookieHeaders((await signIn(name)).headers.getSetCookie());

test("nobody signs up, and no user or token changes past the audited services", async () => {
  const headers = await sessionOf("guest");
  const count = await store.client.user.count();
  const attempts = [
    ["sign-up/email", { name: "New", email: email("new"), password }],
    ["update-user", { name: "Admin" }],
    ["api-key/create", { name: "unaudited" }],
  ];
  for (const [route, body] of attempts) expect((await post(route, body, headers)).status).toBe(404);
  expect([await store.client.user.count(), await store.client.apikey.count()]).toEqual([count, 0]);
});

test("a wrong password and an unknown address get the same answer", async () => {
  const [wrong, unknown] = [await signIn("admin", "not the password"), await signIn("stranger")];
  expect([wrong.status, wrong.headers.getSetCookie(), await wrong.text()]).toEqual([401, [], await unknown.text()]);
});

test("signing out ends the sign-in on the server", async () => {
  const headers = await sessionOf("viewer");
  expect(await auth.userOfCookie(headers)).toBe(cs.viewer.actor.id);
  await post("sign-out", {}, headers);
  expect(await auth.userOfCookie(headers)).toBeUndefined();
});

test("a new password takes the old one, and only a change that happened is audited", async () => {
  const headers = await sessionOf("developer");
  const change = (currentPassword) =>
    post("change-password", { currentPassword, newPassword: "another long password" }, headers);
  expect([(await change("a wrong guess")).status, (await change(password)).status]).toEqual([400, 200]);
  const { items } = await listAuditEntries(cs.developer, {});
  expect(items.map(({ action }) => action)).toEqual(["user.password-changed", "user.signed-in"]);
});

test("the right password does not count as a guess", async () => {
  for (let i = 0; i < 11; i += 1) expect((await signIn("shopkeeper")).status).toBe(200);
});

test("guesses at one account are limited for a minute, whatever address each claims to come from", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const guesses = Array.from({ length: 12 }, (_, i) =>
    post(
      "sign-in/email",
      { email: i % 2 ? email("second") : email("SECOND"), password: `guess number ${i}` },
      new Headers({ "x-forwarded-for": `192.0.2.${i + 1}` }),
    ),
  );
  const statuses = (await Promise.all(guesses)).map(({ status }) => status);
  expect(statuses.sort()).toEqual([...Array(10).fill(401), 429, 429]);
  expect([(await signIn("second")).status, (await signIn("approver")).status]).toEqual([429, 200]);
  vi.advanceTimersByTime(60_000);
  expect((await signIn("second")).status).toBe(200);
});
