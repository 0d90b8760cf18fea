import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

export const clientSecret = "a client secret: with % and +";

const signInPage = `<!doctype html><html lang="en"><title>Provider</title><form method="post">
  <label>Account <input name="account"></label><button>Continue</button></form></html>`;

/** A real OpenID provider on loopback. `people` has each subject's claims, and a subject signs in by its name alone. */
export async function startIdentityProvider(appUrl: string) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const people: Record<string, object> = {};
  const faults = { down: false, alterIdToken: (token: string) => token };
  const provider = new Provider(issuer, {
    clients: [
      { client_id: "countersign", client_secret: clientSecret, redirect_uris: [`${appUrl}/api/auth/sso/callback`] },
    ],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["the key of a test"] },
    claims: { email: ["email", "email_verified", "xms_edov"], profile: ["name", "groups", "teams"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });
  provider.use(async (context, next) => {
    await next();
    const body = context.body as { id_token?: string } | undefined;
    if (body?.id_token) body.id_token = faults.alterIdToken(body.id_token);
  });

  const answer = provider.callback();
  server.on("request", async (request, response) => {
    if (faults.down) return request.socket.destroy();
    if (!request.url!.startsWith("/interaction/")) return answer(request, response);
    if (request.method === "GET") return response.setHeader("content-type", "text/html").end(signInPage);
    const accountId = new URLSearchParams(await text(request)).get("account")!;
    if (!people[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "countersign" });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });

  /** Does a new browser's part at the provider, and answers with the address that it is sent back to. */
  async function visit(url: string, account: string): Promise<string> {
    const jar = new Map<string, string>();
    while (url.startsWith(`${issuer}/`)) {
      const form = url.includes("/interaction/") ? { method: "POST", body: new URLSearchParams({ account }) } : {};
      const response = await fetch(url, {
        ...form,
        redirect: "manual",
        headers: { cookie: [...jar.values()].join("; ") },
      });
      for (const cookie of response.headers.getSetCookie()) jar.set(cookie.split("=")[0]!, cookie.split(";")[0]!);
      const [location, page] = [response.headers.get("location"), await response.text()];
      if (!location) throw new Error(`The provider answered ${response.status}: ${page}`);
      url = new URL(location, url).href;
    }
    return url;
  }

  async function stop() {
    server.closeAllConnections();
    await once(server.close(), "close");
  }
  return { issuer, people, faults, visit, stop };
}
