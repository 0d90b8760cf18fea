import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { newFolder } from "@/testing/store";
import { deriveKeys, loadSecret } from "./keys";

const [keys, others] = ["a", "b"].map((letter) => deriveKeys(letter.repeat(32)));

test("sealed text opens only with its key, in its place, and unaltered", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.nat(), (text, position) => {
      const sealed = keys.seal("plan 1", text);
      expect(keys.open("plan 1", sealed)).toBe(text);
      expect(() => keys.open("plan 2", sealed)).toThrow("was altered");
      expect(() => others.open("plan 1", sealed)).toThrow("another key");
      const bytes = Buffer.from(sealed, "base64");
      const at = position % bytes.length;
      expect(() => keys.open("plan 1", bytes.subarray(0, at).toString("base64"))).toThrow("was altered");
      bytes[at] ^= 1;
      expect(() => keys.open("plan 1", bytes.toString("base64"))).toThrow("was altered");
    }),
  );
});

test("sealed text shows neither its content nor that two are equal", () => {
  expect(Buffer.from(keys.seal("a", "hunter2"), "base64").includes("hunter2")).toBe(false);
  expect(keys.seal("a", "hunter2")).not.toBe(keys.seal("a", "hunter2"));
});

test("a signature depends on the key, the purpose and the text, and on nothing else", () => {
  const all = [keys.sign("plan", "x"), others.sign("plan", "x"), keys.sign("audit", "x"), keys.sign("plan", "y")];
  expect(new Set(all).size).toBe(4);
  expect(deriveKeys("a".repeat(32)).sign("plan", "x")).toBe(all[0]);
});

test("a generated secret is private and lasts, and a configured one wins", async () => {
  const dataDir = await newFolder();
  const secret = loadSecret({ dataDir });
  expect(secret).toMatch(/^[0-9a-f]{64}$/);
  expect(statSync(join(dataDir, "secret.key")).mode & 0o777).toBe(0o600);
  expect([loadSecret({ dataDir }), loadSecret({ dataDir, secret: "set" })]).toEqual([secret, "set"]);
});

test("an empty key file, as a full disk leaves, is not taken for a key", async () => {
  const dataDir = await newFolder();
  writeFileSync(join(dataDir, "secret.key"), "");
  expect(() => loadSecret({ dataDir })).toThrow("secret.key has fewer than 32 characters");
});
