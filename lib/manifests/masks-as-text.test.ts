import { expect, test } from "vitest";
import { mask } from "@/lib/kube/masking";
import { checkManifests } from "./check";
import { masksAsText } from "./masks-as-text";
import { readManifests } from "./read";
import { foldStringData, maskFiles } from "./secrets";

const secret = (body) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n${body}\n`;
const configMap = `# Kept.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: "${mask}"}\n`;
const filesOf = (content) => [{ path: "a.yaml", content }];
const objectsIn = (files) => readManifests(files).manifests.map(({ object }) => object);

test.each([
  ["a document", secret("data: {password: YQ==, keystore: /w==}")],
  ["both sections", secret("data: {password: YQ==}\nstringData: {keystore: x}")],
  [
    "a list",
    `kind: List\napiVersion: v1\nitems:\n- ${secret("data: {password: YQ==, keystore: /w==}").trim().replaceAll("\n", "\n  ")}\n`,
  ],
])("what is typed over a mask in %s is what is stored", (_name, text) => {
  const [shown] = masksAsText(maskFiles(filesOf(`${configMap}---\n${text}---\n${configMap}`)));
  expect(shown.content.split(configMap)).toHaveLength(3);
  expect(masksAsText([shown])).toEqual([shown]);
  const [, typed] = objectsIn(filesOf(shown.content.replace(`password: '${mask}'`, "password: Password1234")));
  expect(foldStringData(typed).data).toEqual({ password: btoa("Password1234"), keystore: mask });
});

test("an object that is commented out below a Secret stays", () => {
  const later = "# apiVersion: v1\n# kind: Secret\n# data:\n#   token: Yg==\n";
  const [shown] = masksAsText(maskFiles(filesOf(secret("data: {password: YQ==}") + later)));
  expect(shown.content).toContain(`stringData:\n  password: '${mask}'\n${later.replace("Yg==", mask)}`);
});

test("a Secret's value that ends in a line break is pointed out on its line, and not shown", () => {
  const body = `data:\n  a: ${btoa("hunter2\n")}\n  b: "${mask}"\nstringData:\n  c: |\n    hunter2\n  d: |\n    one\n    two`;
  const findings = checkManifests(readManifests(filesOf(secret(body))).manifests, { namespace: "shop" });
  expect(findings).toMatchObject([
    { code: "trailing-newline", severity: "warning", path: "data.a", line: 6 },
    { code: "trailing-newline", severity: "warning", path: "stringData.c", line: 9 },
  ]);
  expect(JSON.stringify(findings)).not.toMatch(/hunter|aHVudGVy/);
});

test.each([
  ["under data", maskFiles(filesOf(secret("data: {password: YQ==}")))],
  ["under stringData", maskFiles(filesOf(secret("stringData: {password: a}")))],
])("a backslash that is typed between the quotes of a mask %s is stored", (_name, files) => {
  const [typed] = objectsIn(filesOf(masksAsText(files)[0].content.replace(mask, String.raw`pa\tss`)));
  expect(typed.stringData).toEqual({ password: String.raw`pa\tss` });
});

test.each([
  ["a: hunter #2", true],
  ["a: hunter\t#2\r", true],
  ["a: #hunter2", true],
  ["a: hunter#2", false],
  ["a: 'hunter #2'", false],
  ["a: 'hunter2' # Rotated in May", false],
  ["a: '' # None", false],
  ["a: hunter2\n  # Rotated in May", false],
  ["a:\n  # Rotated in May", false],
  ["a: |-\n    hunter #2", false],
  [`a: ${mask} # Rotated in May`, false],
])("whether a comment may have cut short the Secret's value %j: %s", (line, isCut) => {
  const { manifests } = readManifests(filesOf(configMap + "---\n" + secret(`stringData:\n  ${line}`)));
  const findings = checkManifests(manifests, { namespace: "shop" });
  const cut = { code: "comment-after-value", severity: "warning", path: "stringData.a", line: 12 };
  expect(findings).toMatchObject(isCut ? [cut] : []);
  expect(JSON.stringify(findings)).not.toContain("hunter");
});
