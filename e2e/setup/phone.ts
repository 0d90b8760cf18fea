import { expect, type Page } from "@playwright/test";

const width = 320;

/** On the narrowest phone, nothing makes the page scroll sideways, and no link of a menu or a row of tabs is cut off. */
export async function expectFitsPhone(page: Page) {
  const size = page.viewportSize()!;
  await page.setViewportSize({ width, height: 640 });
  const widest = () =>
    Math.max(
      document.documentElement.scrollWidth,
      ...[...document.querySelectorAll("nav a")].map((link) => link.getBoundingClientRect().right),
    );
  await expect.poll(() => page.evaluate(widest), page.url()).toBeLessThanOrEqual(width);
  await page.setViewportSize(size);
}
