import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { healthOf } from "./object";

const corpus = process.env.COUNTERSIGN_CORPUS;

/** By API group, so that the kinds of one operator stay together. */
const halfOf = ({ apiVersion }) => createHash("sha256").update(apiVersion.split("/")[0]).digest()[0] % 2;

test.for([0, 1])("the conventions meet their targets on half %i of Argo CD's labelled objects", (half, { skip }) => {
  skip(!corpus, "COUNTERSIGN_CORPUS is not set");
  const results = readFileSync(join(corpus, "health/objects.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ object }) => halfOf(object) === half)
    .map(({ object, expected }) => ({ expected, health: healthOf(object).health }));
  function share(labels: string[], called: string) {
    const labelled = results.filter(({ expected }) => labels.includes(expected));
    const count = labelled.filter(({ health }) => health === called).length;
    console.info(`Half ${half}: ${count} of ${labelled.length} ${labels.join(" or ")} are called ${called}`);
    return count / labelled.length;
  }
  expect.soft(share(["Degraded", "Progressing"], "healthy")).toBeLessThanOrEqual(0.1);
  expect.soft(share(["Healthy"], "healthy")).toBeGreaterThanOrEqual(0.72);
  expect.soft(share(["Healthy"], "degraded")).toBeLessThanOrEqual(0.03);
  expect.soft(share(["Degraded"], "degraded")).toBeGreaterThanOrEqual(0.58);
});
