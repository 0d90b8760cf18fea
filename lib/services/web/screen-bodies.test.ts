import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, test } from "vitest";
import { createToken } from "@/lib/services/accounts/tokens";
import { LOOPBACK } from "@/sandbox/ports";
import { email, install } from "@/testing/installation";
import { cookieHeaders, giveEveryoneThePassword, password } from "@/testing/sign-in";
import { screenBodies } from "./screen-bodies";

const cs = await install();
let reached = 0;
const server = createServer(async (asked, answer) => {
  reached++;
  answer.end(await text(asked));
});
await once(server.listen(0, LOOPBACK), "listening");
const { port } = server.address();
screenBodies(port, async () => cs.app);
await giveEveryoneThePassword(cs.app);

beforeEach(() => void (reached = 0));
afterAll(() => (server.closeAllConnections(), server.close(), cs.close()));

const cookieOf = async (name) => cookieHeaders(await cs.app.auth.signIn(email(name), password)).get("cookie");
const [cookie, expired] = [await cookieOf("developer"), await cookieOf("viewer")];
await cs.app.store.client.session.updateMany({
  where: { userId: cs.viewer.actor.id },
  data: { expiresAt: new Date(0) },
});
const { token } = await createToken(cs.developer, { name: "ci" });
const chunked = { "transfer-encoding": "chunked" };

async function post(headers, body, { ends = true } = {}) {
  const asking = request({ host: LOOPBACK, port, method: "POST", path: "/sign-in", headers });
  if (ends) asking.end(body);
  else asking.write(body);
  const [answer] = await once(asking, "response");
  const result = { status: answer.statusCode, type: answer.headers["content-type"], body: await text(answer) };
  asking.destroy();
  return result;
}

test.each([
  ["no cookie", {}],
  ["a forged cookie", { cookie: cookie.replace(/=./, "=_") }],
  ["an expired cookie", { cookie: expired }],
  ["an unknown token", { authorization: "Bearer cs_unknown" }],
])("a large body with %s is refused before its end, whether or not it says its length", async (_what, headers) => {
  for (const framing of [{ "content-length": 40_000_000 }, chunked]) {
    const { status, body } = await post({ ...headers, ...framing }, "x".repeat(17_000), { ends: false });
    expect([status, JSON.parse(body).code, reached]).toEqual([401, "unauthenticated", 0]);
  }
});

test.each([
  ["a stranger's empty body", {}, 0],
  ["a stranger's small body", {}, 16_384],
  ["a large body with a cookie", { cookie }, 3_000_000],
  ["a large body with a token", { authorization: `Bearer ${token}` }, 3_000_000],
])("%s arrives whole", async (_what, headers, size) => {
  const sent = "0123456789abcdef".repeat(size / 16);
  for (const framing of [{}, chunked]) {
    const { status, body } = await post({ ...headers, ...framing }, sent);
    expect([status, body === sent]).toEqual([200, true]);
  }
});

test("the refusal of a server action is plain text, which is all that its caller gets to see", async () => {
  expect(await post({ "next-action": "0" }, "x".repeat(17_000))).toMatchObject({ status: 401, type: "text/plain" });
});
