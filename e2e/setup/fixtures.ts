import { test as base, expect, type BrowserContext, type BrowserContextOptions } from "@playwright/test";
import { App } from "@/e2e/pages/app";
import { kube, type Kube } from "@/testing/kube";
import { apiOf } from "./api";
import { readDemo, type Account, type Demo } from "./demo";
import { clientsOf } from "./http";
import { createWorkload } from "./workload";

type Cookies = Awaited<ReturnType<BrowserContext["cookies"]>>;

type Fixtures = {
  demo: Demo;
  kube: Kube;
  api: ReturnType<typeof apiOf>;
  http: ReturnType<typeof clientsOf>;
  workload: Awaited<ReturnType<typeof createWorkload>>;
  /** A new browser context with nobody signed in, on the demo unless another server is named. */
  visitor: (url?: string, options?: BrowserContextOptions) => Promise<App>;
  signedIn: (account: Account) => Promise<App>;
  /** What the content security policy refused. A test fails if it leaves any here. */
  violations: string[];
};

// Signing in is slow on purpose, and rate-limited, so each account does it once.
const cookiesByAccount = new Map<Account, Cookies>();

export const test = base.extend<Fixtures>({
  demo: ({}, use) => use(readDemo()),
  kube: ({ demo }, use) => use(kube(demo.kubeconfig)),
  api: ({ demo }, use) => use(apiOf(demo)),
  http: ({ demo }, use) => use(clientsOf(demo)),
  workload: async ({ kube }, use) => use(await createWorkload(kube)),

  async violations({}, use) {
    const violations: string[] = [];
    await use(violations);
    expect(violations, "violations of the content security policy").toEqual([]);
  },

  async visitor({ browser, demo, violations }, use) {
    const contexts: BrowserContext[] = [];
    const errors: Error[] = [];
    await use(async (url = demo.url, options = {}) => {
      const context = await browser.newContext({ baseURL: url, ...options });
      contexts.push(context);
      context.on("weberror", (error) => errors.push(error.error()));
      // Unlike the browser's own messages, the event also tells of a refused `eval` whose error was caught.
      context.on("console", (message) => {
        if (message.text().startsWith("Violation: ")) violations.push(message.text());
      });
      await context.addInitScript(() =>
        addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI, sourceFile }) =>
          console.log(`Violation: ${effectiveDirective} refused ${blockedURI} from ${sourceFile} at ${location.href}`),
        ),
      );
      return new App(await context.newPage());
    });
    // A page may ask again at any moment, and a handler that is under way when its page closes would fail the test.
    const pages = contexts.flatMap((context) => context.pages());
    await Promise.all(pages.map((page) => page.unrouteAll({ behavior: "ignoreErrors" })));
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors, "uncaught errors in the browser").toEqual([]);
  },

  signedIn: ({ visitor, demo }, use) =>
    use(async (account) => {
      const app = await visitor();
      const context = app.page.context();
      const known = cookiesByAccount.get(account);
      if (known) {
        await context.addCookies(known);
      } else {
        const { email, password } = demo.accounts[account];
        await expect(await context.request.post("/api/auth/sign-in/email", { data: { email, password } })).toBeOK();
        cookiesByAccount.set(account, await context.cookies());
      }
      return app;
    }),
});

export { expect };
