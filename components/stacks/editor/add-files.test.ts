import fc from "fast-check";
import { expect, test } from "vitest";
import { readUpload, withFiles, withReplaced } from "./add-files";

const picked = (relativePath: string, content: BlobPart = "a: 1") =>
  Object.assign(new Blob([content]), { relativePath });

test("takes a folder's manifests, and any file that was chosen by itself", async () => {
  const upload = await readUpload([picked("/app/b.yaml"), picked("/app/README.md"), picked("./rendered.txt")]);
  expect(upload.files.map(({ path }) => path)).toEqual(["app/b.yaml", "rendered.txt"]);
  expect(upload.summary).toBe("Read 2 files. Left out 1 file that is not YAML or JSON.");
});

test.each([
  [
    "one file is not text",
    [picked("app/a.yaml"), picked("app/b.yaml", Uint8Array.of(0xe9))],
    "app/b.yaml is not UTF-8",
  ],
  ["it holds no manifest", [picked("app/README.md")], "no .yaml, .yml or .json file"],
  ["it is past the limit", [picked("app/a.yaml", new Uint8Array(33 * 2 ** 20))], "16 MiB"],
])("refuses a whole folder if %s", async (_, files, message) => {
  await expect(readUpload(files)).rejects.toThrow(message);
});

test("keeps pasted text when files are added, and replaces a file of the same path only when asked", () => {
  const [pasted, older, newer] = [
    { path: "", content: "a: 1" },
    { path: "a.yaml", content: "old" },
    { path: "a.yaml", content: "new" },
  ];
  const { files, clashes } = withFiles([pasted, older], [newer]);
  expect(files).toEqual([pasted, older, { path: "a-2.yaml", content: "new" }]);
  expect(withReplaced(files, clashes)).toEqual([pasted, newer]);
  expect(withFiles([older], [older])).toEqual({ files: [older], clashes: [] });
  expect(withFiles([{ path: "", content: "\n" }], [newer]).files).toEqual([newer]);
});

test("adding files loses no text, and leaves each path to one file", () => {
  const file = fc.record({
    path: fc.constantFrom("a.yaml", "a-2.yaml", "v1.2/a", "b.json"),
    content: fc.constantFrom("1", "2", "3", "4"),
  });
  fc.assert(
    fc.property(fc.uniqueArray(file, { selector: ({ path }) => path }), fc.array(file), (had, added) => {
      const { files, clashes } = withFiles(had, added);
      expect(files.slice(0, had.length)).toEqual(had);
      expect(new Set(files.map(({ path }) => path)).size).toBe(files.length);
      for (const { path, content } of added) {
        const places = [path, ...clashes.filter((clash) => clash.path === path).map(({ as }) => as)];
        expect(files.some((one) => places.includes(one.path) && one.content === content)).toBe(true);
      }
    }),
    { seed: 1 },
  );
});
