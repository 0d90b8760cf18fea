import { apiKey } from "@better-auth/api-key";
import { betterAuth } from "better-auth";
import { APIError, createAuthMiddleware } from "better-auth/api";
import { appendAudit } from "@/lib/db/audit";
import { authAdapter } from "@/lib/db/auth-adapter";
import { transaction, type Store } from "@/lib/db/store";
import { findUser } from "@/lib/db/users";
import { shortestPassword } from "@/lib/wire/account-inputs";
import type { AuditAction } from "@/lib/wire/audit";
import { countGuesses } from "./guesses";

export type Auth = {
  /** Answers the sign-in, sign-out and password routes. */
  handle(request: Request): Promise<Response>;
  userOfCookie(headers: Headers): Promise<string | undefined>;
  userOfToken(token: string): Promise<string | undefined>;
  /** Answers with the Set-Cookie values of a new sign-in. */
  signIn(email: string, password: string): Promise<string[]>;
  createToken(userId: string, name: string, days: number): Promise<string>;
};

// better-auth has many more routes. Users and tokens change only through our services, which audit them.
const publicRoutes = [
  "/api/auth/sign-in/email",
  "/api/auth/sign-out",
  "/api/auth/change-password",
  "/api/auth/revoke-other-sessions",
  "/api/auth/get-session",
];

export function createAuth(store: Store, url: string): Auth {
  async function audit(action: AuditAction, id: string): Promise<void> {
    await transaction(store, async (tx) => appendAudit(tx, { action, actor: (await findUser(tx, { id })) ?? null }));
  }

  const guesses = countGuesses();
  const auth = betterAuth({
    baseURL: url,
    secret: store.keys.cookieSecret,
    database: authAdapter(store),
    trustedOrigins: sameOrigins(url),
    telemetry: { enabled: false },
    logger: { level: "error", log: (_level, message) => store.log.debug(message) },
    emailAndPassword: { enabled: true, disableSignUp: true, minPasswordLength: shortestPassword },
    advanced: { cookiePrefix: "countersign" },
    rateLimit: { enabled: true, max: 200, customRules: { "/sign-in/email": { window: 60, max: 30 } } },
    plugins: [apiKey({ defaultPrefix: "cs_", maximumNameLength: 100, rateLimit: { enabled: false } })],
    databaseHooks: {
      session: {
        create: {
          async before({ userId }) {
            if ((await findUser(store, { id: userId }))?.disabled === false) return;
            throw new APIError("FORBIDDEN", { message: "This account is disabled. Ask an admin." });
          },
          after: ({ userId }) => audit("user.signed-in", userId),
        },
      },
    },
    hooks: {
      before: createAuthMiddleware(async ({ path, body }) => {
        if (path !== "/sign-in/email" || typeof body?.email !== "string" || guesses.admit(body.email)) return;
        throw new APIError("TOO_MANY_REQUESTS", { message: "Too many wrong passwords. Try again in a minute." });
      }),
      after: createAuthMiddleware(async ({ path, context: { session, newSession, returned } }) => {
        if (newSession) guesses.forget(newSession.user.email);
        if (path === "/change-password" && session && !(returned instanceof Error)) {
          await audit("user.password-changed", session.user.id);
        }
      }),
    },
  });

  return {
    handle: async (request) =>
      publicRoutes.includes(new URL(request.url).pathname)
        ? auth.handler(request)
        : new Response(null, { status: 404 }),
    userOfCookie: async (headers) => (await auth.api.getSession({ headers }))?.user.id,
    userOfToken: async (key) => (await auth.api.verifyApiKey({ body: { key } })).key?.referenceId,
    signIn: async (email, password) =>
      (await auth.api.signInEmail({ body: { email, password }, returnHeaders: true })).headers.getSetCookie(),
    createToken: async (userId, name, days) =>
      (await auth.api.createApiKey({ body: { userId, name, expiresIn: days * 86_400 } })).key,
  };
}

/** The public address. On loopback, people type either of its two names. */
export function sameOrigins(url: string): string[] {
  const { protocol, hostname, port } = new URL(url);
  const loopback = ["localhost", "127.0.0.1"];
  return loopback.includes(hostname) ? loopback.map((host) => new URL(`${protocol}//${host}:${port}`).origin) : [url];
}
