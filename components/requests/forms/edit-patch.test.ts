import { expect, test } from "vitest";
import { mask } from "@/lib/kube/masking";
import { editOf, textOfEdit, textToEdit } from "./edit-patch";

const object = (kind, data) => ({ apiVersion: "v1", kind, metadata: { name: "a", resourceVersion: "7" }, data });
const secret = object("Secret", { password: mask, keystore: mask });
const configMap = object("ConfigMap", { "app.ini": "a=1\r\nb=1\r\n", "run.sh": "one\ntwo\n" });
const edit = (seen, from, to, keepsCrlf = true) => editOf(seen, textToEdit(seen).replace(from, to), keepsCrlf);

test("an untouched text is no edit", () => {
  for (const seen of [secret, configMap, object("Secret", undefined)]) expect(edit(seen, "", "").patch).toEqual({});
});

test("what is typed over a mask is sent as text, even if it is valid base64", () => {
  expect(edit(secret, `password: '${mask}'`, "password: Password1234")).toEqual({
    patch: { stringData: { password: "Password1234" } },
    warnings: [],
    base: { metadata: { resourceVersion: "7" }, data: secret.data },
  });
});

test.each([String.raw`pa\tss\\w\0rd`, 'a"b #c', "0123", "&x !y"])(
  "%s is sent as typed between a mask's quotes",
  (typed) => {
    expect(edit(secret, mask, typed).patch).toEqual({ stringData: { password: typed } });
  },
);

test("a value that a comment may have cut short is pointed out on its line, and not shown", () => {
  const { warnings } = edit(secret, `'${mask}'`, "hunter #2");
  expect(warnings).toEqual([{ line: 6, message: expect.stringMatching(/"password".*comment/) }]);
  expect(JSON.stringify(warnings)).not.toContain("hunter");
  expect(edit(secret, mask, "hunter #2").warnings).toEqual([]);
});

test("deleting a Secret's whole section removes its keys", () => {
  expect(edit(secret, /stringData:.*/s, "").patch).toEqual({ stringData: { password: null, keystore: null } });
});

test("a ConfigMap's CRLF is shown as lines and kept, on new lines and under a new key too, unless asked otherwise", () => {
  expect(edit(configMap, "    b=1\n", "    b=2\n    c=3\n")).toEqual({
    patch: { data: { "app.ini": "a=1\r\nb=2\r\nc=3\r\n" } },
    warnings: [],
    base: { data: { "app.ini": "a=1\r\nb=1\r\n" } },
  });
  expect(edit(configMap, "app.ini", "b.ini").patch).toEqual({ data: { "app.ini": null, "b.ini": "a=1\r\nb=1\r\n" } });
  expect(edit(configMap, "two", "2").patch).toEqual({ data: { "run.sh": "one\n2\n" } });
  expect(edit(configMap, "", "", false).patch).toEqual({ data: { "app.ini": "a=1\nb=1\n" } });
});

test("an amendment sends the masks of the earlier patch, and no others", () => {
  const patch = { stringData: { password: mask, added: mask }, data: { keystore: null } };
  const seen = object("Secret", { ...secret.data, untouched: mask });
  expect(editOf(seen, textOfEdit(seen, { patch }), true, patch).patch).toEqual({
    stringData: { password: mask, added: mask, keystore: null },
  });
});

test("an amendment's text keeps what others have put in a list since", () => {
  const [a, b] = ["a", "b"].map((name) => ({ name, image: "1" }));
  const pod = (...containers) => ({ spec: { containers } });
  const seen = { ...object("Pod", undefined), ...pod(a, b) };
  const text = textOfEdit(seen, { patch: pod({ ...a, image: "2" }), base: pod(a) });
  expect(editOf(seen, text, true).patch).toEqual(pod({ ...a, image: "2" }, b));
});

test("a step that is opened again sends its Secret's values as they were typed", () => {
  const patch = { stringData: { password: "Password1234", added: "new" } };
  expect(editOf(secret, textOfEdit(secret, { patch }), true, patch).patch).toEqual(patch);
});
