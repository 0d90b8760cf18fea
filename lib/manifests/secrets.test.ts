import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mask, maskSecret } from "@/lib/kube/masking";
import { readManifests } from "./read";
import { foldStringData, maskFiles } from "./secrets";

const masked = (content: string) => maskFiles([{ path: "a.yaml", content }])[0].content;
const objectsOf = (content: string) => readManifests([{ path: "", content }]).manifests.map(({ object }) => object);

describe("foldStringData", () => {
  test("encodes as UTF-8, overrides data, and keeps masks", () => {
    const secret = { kind: "Secret", data: { a: "b2xk", b: "b2xk" }, stringData: { b: "é", c: mask, d: null } };
    expect(foldStringData(secret)).toEqual({ kind: "Secret", data: { a: "b2xk", b: "w6k=", c: mask, d: "" } });
  });

  test("does not make text of what is not", () => {
    expect(foldStringData({ stringData: { pin: 420 } })).toEqual({ stringData: { pin: 420 } });
  });
});

describe("maskFiles", () => {
  const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
  const plain = "# kept\napiVersion:   v1\nkind: ConfigMap\nmetadata: {name: 'a'}\n";
  const json = (kind: string, rest = {}) =>
    `${JSON.stringify({ apiVersion: "v1", kind, metadata: { name: "a" }, ...rest })}\n`;
  const readable = [
    `# was hunter2\n${head}stringData:\n  a: hunter2 # hunter2\n`,
    `${head}data: {<<: {a: hunter2}}\nstringData:\n`,
    "kind: List\nshared: &a hunter2\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: *a}}\n",
    "apiVersion: v1\nkind: SecretList\nitems:\n- {metadata: {name: a}, data: {a: hunter2}}\n",
    "<<: {kind: Secret, apiVersion: v1}\nmetadata: {name: a}\ndata: hunter2\n",
    json("Secret", { metadata: { name: "a", annotations: { "kapp.k14s.io/original": "hunter2" } } }),
    json("Pod") + json("Secret", { data: { a: "hunter2" } }) + json("Pod"),
  ];
  const broken = [
    `${head}data: {a: "hunter2\n`,
    `${head}data: {a: hunter2, a: b}\n`,
    `${plain}${head}data: {a: hunter2}\n`,
    "kind: secret\ndata: {a: hunter2}\n",
    "kind: Secret\nstringdata: {a: hunter2}\n",
    "- {kind: Secret, data: {a: hunter2}}\n",
    "kind: List\nitems: {kind: Secret, data: {a: hunter2}}\n",
    "apiVersion: v1\nmetadata: {name: a}\nstringData: {a: hunter2}\n",
  ];

  test("prints a Secret anew, and leaves the text around it", () => {
    expect(masked(`${plain}--- # hunter2\n${readable[0]}---\n${plain}`)).toBe(
      `${plain}---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  a: "(hidden)"\n---\n${plain}`,
    );
  });

  test.each([...readable, ...broken])("hides the value in %j", (content) => {
    expect(masked(content)).not.toContain("hunter2");
  });

  test("reads as the same objects but for the masks, in any order of documents", () => {
    const property = fc.property(
      fc.array(fc.constantFrom(plain, "# only a comment\n", ...readable, ...broken)),
      (documents) => {
        const content = documents.join("---\n");
        const hide = (object) => (object.kind === "Secret" ? maskSecret(object) : object);
        expect(masked(content)).not.toContain("hunter2");
        expect(objectsOf(masked(content)).map(hide)).toEqual(objectsOf(content).map(hide));
        expect(masked(masked(content))).toBe(masked(content));
      },
    );
    fc.assert(property);
  });
});
