import { expect, test } from "./setup/fixtures";

test("pages run only the scripts that carry the request's nonce", async ({ visitor, violations }) => {
  const { page, heading } = await visitor();
  const nonces = new Set<string>();
  for (const path of ["/no/such/page", "/sign-in", "/sign-in"]) {
    const headers = (await page.goto(path))!.headers();
    const [, nonce] = /script-src 'nonce-([\w+/=]{22,})' 'strict-dynamic';/.exec(headers["content-security-policy"])!;
    nonces.add(nonce);
    expect(await page.evaluate(() => document.scripts[0].nonce)).toBe(nonce);
    expect(headers["strict-transport-security"]).toBeUndefined();
  }
  expect(nonces.size).toBe(3);
  await expect(heading).toHaveText("Sign in");
  expect(violations).toEqual([]);

  await page.evaluate(() => {
    const markup = `<style>h1 { display: none }</style><img src="data:," onerror="document.title = 'ran'">`;
    document.body.insertAdjacentHTML("beforeend", markup);
  });
  await expect
    .poll(() => violations.map((text) => text.split(" ")[1]).sort())
    .toEqual(["script-src-attr", "style-src-elem"]);
  await expect(heading).toBeVisible();
  await expect(page).not.toHaveTitle("ran");
  violations.length = 0;
});
