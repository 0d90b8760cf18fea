import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { version } from "@/package.json";
import { expectToOpen, migrationHashes, releasesFolder } from "@/testing/releases";

const files = readdirSync(releasesFolder);

test("this version's data is on record: `npm run db:record` adds it", () => {
  expect(files).toContain(`${version}.json`);
});

// People have this data. If a test here fails, change the code or add a migration, and leave the record as it is.
describe.each(files)("the release in %s", (file) => {
  const release = JSON.parse(readFileSync(`${releasesFolder}/${file}`, "utf8"));

  test.each(["sqlite", "postgresql"] as const)("has the same first migrations for %s as today", async (provider) => {
    const released = Object.entries(release.migrations[provider]);
    expect(Object.entries(await migrationHashes(provider)).slice(0, released.length)).toEqual(released);
  });

  test("stored data that opens whole", () => expectToOpen(release));
});
