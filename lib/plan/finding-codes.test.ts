import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findingCodes } from "./finding-codes";

const planners = ["actions", "admission", "execution", "impact", "manifests", "plan", "stacks"]
  .flatMap((folder) => readdirSync(`lib/${folder}`, { recursive: true }).map((file) => `lib/${folder}/${file}`))
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts") && !file.endsWith("finding-codes.ts"))
  .map((file) => readFileSync(file, "utf8"))
  .join("\n");

test("the policy can name each code that the planners give, and no other", () => {
  const given = [...planners.matchAll(/\b(?:code: |code = |(?:blocked|info|note)\(\s*)"([a-z-]+)"/g)];
  const unlisted = given.map(([, code]) => code).filter((code) => code !== "custom" && !findingCodes.includes(code));
  expect(unlisted, "Add these to finding-codes.ts").toEqual([]);
  // This one is put together from parts.
  const unseen = findingCodes.filter((code) => !planners.includes(`"${code}"`));
  expect(unseen).toEqual(["invalid-label"]);
});
