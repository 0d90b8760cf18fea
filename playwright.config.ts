import { defineConfig } from "@playwright/test";
import { findChromium } from "./e2e/setup/chromium";

const disabledFeatures = [
  // Chromium otherwise loads two hidden pages for the address bar of each new context.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
  // This list replaces Playwright's, so those that keep input working and the browser off the network are repeated.
  "PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
];

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/setup/global-setup.ts",
  // The tests share one demo. One worker runs while the other waits for the cluster; more would starve a small machine.
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    viewport: { width: 1280, height: 800 },
    locale: "en-GB",
    actionTimeout: 15_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
        `--disable-features=${disabledFeatures.join(",")}`,
      ],
    },
  },
});
