import type { Page } from "@playwright/test";

/** Loses the next server action, or only its answer. Actions go to the page's own address, and so do its prefetches. */
export async function loseNextAction(page: Page, what: "request" | "answer") {
  const { pathname } = new URL(page.url());
  let lost = false;
  await page.route(
    (url) => url.pathname === pathname,
    async (route) => {
      if (lost || route.request().method() !== "POST") return route.continue();
      lost = true;
      if (what === "answer") await route.fetch();
      await route.abort();
    },
  );
}
