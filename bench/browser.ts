import { chromium, expect, type BrowserContext } from "@playwright/test";
import { findChromium } from "@/e2e/setup/chromium";
import type { Rig } from "./rig";

/** Gives the work a desktop window in which the approver is signed in. */
export async function inBrowser<Result>(
  { demo }: Rig,
  work: (context: BrowserContext) => Promise<Result>,
): Promise<Result> {
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const context = await browser.newContext({ baseURL: demo.url, viewport: { width: 1280, height: 800 } });
    const { email, password } = demo.accounts.approver;
    await expect(await context.request.post("/api/auth/sign-in/email", { data: { email, password } })).toBeOK();
    return await work(context);
  } finally {
    await browser.close();
  }
}
