import { rm, symlink, truncate } from "node:fs/promises";
import { join, relative } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readManifests } from "@/lib/manifests/read";
import { folderWith } from "@/testing/cli";
import { readFiles } from "./files";

const map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    café\n    two\n";
const root = await folderWith({
  "stack/b.yaml": map,
  "stack/a/z.YML": map,
  "stack/C.json": "{}",
  "stack/README.md": "",
  "stack/.github/ci.yaml": "on: push",
  "elsewhere/linked.yaml": map,
  "saved/bom.yaml": `\ufeff${map}`,
  "saved/crlf.yaml": map.replaceAll("\n", "\r\n"),
  "saved/utf16le.yaml": Buffer.from(`\ufeff${map}`, "utf16le"),
  "saved/utf16be.yaml": Buffer.from(`\ufeff${map}`, "utf16le").swap16(),
  "latin1.yaml": Buffer.from(map, "latin1"),
  "empty/notes.txt": map,
  "broken/a.yaml": map,
  "huge.yaml": "",
  "large.yaml": "",
});
const at = (path: string) => join(root, path);
await symlink("../elsewhere", at("stack/link"));
await symlink("..", at("stack/a/circle"));
await symlink("gone", at("broken/b.yaml"));
await truncate(at("huge.yaml"), 2 ** 33);
await truncate(at("large.yaml"), 16 * 2 ** 20 + 1);
afterAll(() => rm(root, { recursive: true }));

test("a folder gives its manifests in order, through links and without hidden folders; a file may have any name", async () => {
  const files = await readFiles([at("empty/notes.txt"), at("stack/"), at("stack/b.yaml")]);
  expect(files.map(({ path }) => relative(root, path))).toEqual([
    "empty/notes.txt",
    "stack/a/z.YML",
    "stack/b.yaml",
    "stack/C.json",
    "stack/link/linked.yaml",
  ]);
});

test("a byte-order mark, CRLF and UTF-16 change no value", async () => {
  const { manifests } = readManifests(await readFiles([at("saved")]));
  expect(manifests.map(({ object }) => object.data)).toEqual(Array(4).fill({ a: "café\ntwo\n" }));
});

test.for([
  ["missing.yaml", "missing.yaml: no such file or directory."],
  ["broken", "b.yaml: no such file or directory."],
  ["empty", "There is no .yaml, .yml or .json file in"],
  ["latin1.yaml", "latin1.yaml is not UTF-8 text"],
  ["huge.yaml", "limit of 16 MiB"],
  ["large.yaml", "limit of 16 MiB"],
])("%s refuses the whole reading", async ([path, message]) => {
  await expect(readFiles([at("stack"), at(path)])).rejects.toThrow(message);
});

test("an empty path is not the current folder", async () => {
  await expect(readFiles([""])).rejects.toThrow("A file's path is empty.");
});
