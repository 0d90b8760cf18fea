import fc from "fast-check";
import { expect, test } from "vitest";
import { promoteValues, rewriteValues } from "./promote";
import { readValues } from "./read";
import { leavesOf } from "./values";

const isSecret = ({ value }) => String(value).startsWith("secret-");
const held = (values) => ({
  values,
  hidden: leavesOf(values)
    .filter(isSecret)
    .map(({ path }) => path),
});

function valuesOf(owner) {
  const leaf = fc.constantFrom("1", "2", "secret").map((value) => (value === "secret" ? `secret-${owner}` : value));
  const env = fc.uniqueArray(fc.record({ name: fc.constantFrom("A", "B"), value: leaf }), {
    selector: ({ name }) => name,
  });
  const optional = { requiredKeys: [], noNullPrototype: true };
  return fc.record(
    { a: leaf, db: fc.record({ user: leaf, password: leaf }, optional), env, list: fc.array(leaf, { maxLength: 2 }) },
    optional,
  );
}
const three = fc.record({
  base: valuesOf("base").map(held),
  source: valuesOf("source").map(held),
  target: valuesOf("target").map(held),
});

test("the source's secrets are copied only when asked for, and every secret stays masked", () => {
  const property = fc.property(three, fc.constantFrom("source", "target"), fc.boolean(), (versions, side, copies) => {
    const { values, hidden, copied, merged, kept, conflicts, lost } = promoteValues(versions, () => side, copies);
    expect(JSON.stringify([merged, kept, conflicts])).not.toContain("secret-");
    const secrets = leavesOf(values).filter(isSecret);
    expect(hidden).toEqual(expect.arrayContaining(secrets.map(({ path }) => path)));
    const foreign = secrets.filter(({ value }) => value !== "secret-target");
    if (lost.length === 0) expect(foreign).toEqual(copied.map((path) => ({ path, value: "secret-source" })));
    if (!copies) expect(foreign).toEqual([]);
    if (!copies && side === "target") expect(lost).toEqual([]);
  });
  fc.assert(property, { seed: 15, numRuns: 1000 });
});

test("a masked value follows its list item, and a new one is withheld with its item", () => {
  const env = (...pairs) => held({ env: pairs.map(([name, value]) => ({ name, value })) });
  const { values, hidden, withheld } = promoteValues(
    {
      base: env(["KEY", "secret-1"]),
      source: env(["LEVEL", "info"], ["KEY", "secret-2"], ["TOKEN", "secret-3"]),
      target: env(["KEY", "secret-own"]),
    },
    () => "source",
    false,
  );
  expect({ values, hidden }).toEqual(env(["LEVEL", "info"], ["KEY", "secret-own"]));
  expect(withheld).toEqual([["env", [["name", "TOKEN"]]]]);
});

test("rewritten values read back as they were meant", () => {
  const texts = fc.constantFrom(
    "",
    "# Only this.\n",
    "{}",
    "a: 1 # One.\ndb: {user: x}\n",
    "a: 1\n---\nlist: [x]\n",
    "a: &n 1\nb: *n\n",
  );
  const property = fc.property(texts, valuesOf("own"), (text, values) => {
    expect(readValues({ path: "", content: rewriteValues(text, values) })).toEqual({ values, findings: [] });
  });
  fc.assert(property, { seed: 15, numRuns: 200 });
});
