import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const exclude = ["**/node_modules/**", ".next/**", "dist/**", "e2e/**"];

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    env: { COUNTERSIGN_LOG_LEVEL: "silent" },
    // Cluster tests mostly wait for controllers, so more workers than cores make the run shorter.
    maxWorkers: 4,
    // Loading the libraries anew for each file would take a quarter of the run. So no test may mock a module.
    isolate: false,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...exclude, "**/*.cluster.test.ts"],
          setupFiles: ["testing/seed-properties.ts"],
          testTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["**/*.cluster.test.ts"],
          exclude,
          globalSetup: ["testing/shared-sandbox.ts"],
          setupFiles: ["testing/seed-properties.ts"],
          testTimeout: 90_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
