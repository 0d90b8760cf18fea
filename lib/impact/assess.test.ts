import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file) => readFileSync(`lib/impact/${file}`, "utf8");

test("every check runs: add a new one to assess.ts", () => {
  const written = readdirSync("lib/impact").flatMap(
    (file) => read(file).match(/(?<=^export const )\w+(?=: Check = )/gm) ?? [],
  );
  const run = /const checks: Check\[\] = \[([^\]]*)/.exec(read("assess.ts"))[1].match(/\w+/g);
  expect(run.sort()).toEqual(written.sort());
});
