import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkManifests } from "./check";
import { decodeFile, isManifestPath } from "./decode";
import { printManifests } from "./print";
import { readManifests } from "./read";

const corpus = process.env.COUNTERSIGN_CORPUS;

test.skipIf(!corpus)("published manifests read with no finding, and print back to the same objects", () => {
  const paths = readdirSync(corpus, { recursive: true, encoding: "utf8" })
    .filter(isManifestPath)
    .filter((path) => !path.endsWith("kustomization.yaml"));
  expect(paths).not.toEqual([]);
  for (const path of paths) {
    const { manifests, findings } = readManifests([{ path, content: decodeFile(readFileSync(join(corpus, path))) }]);
    expect([...findings, ...checkManifests(manifests, { namespace: "shop" })]).toEqual([]);
    const objects = manifests.map(({ object }) => object);
    expect(objects).not.toEqual([]);
    const again = readManifests([{ path, content: printManifests(objects) }]);
    expect(again.manifests.map(({ object }) => object)).toEqual(objects);
  }
});
