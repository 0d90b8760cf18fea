import fc from "fast-check";
import { expect, test } from "vitest";
import { printManifests } from "./print";
import { promoteManifests } from "./promote";
import { readManifests } from "./read";

const filesOf = (given) =>
  typeof given === "string"
    ? [{ path: "", content: given }]
    : given[0]?.kind || given.length === 0
      ? [{ path: "", content: printManifests(given) }]
      : given;

function promoted(base, source, target, settled = {}, terms = {}) {
  const result = promoteManifests(
    { base: filesOf(base), source: filesOf(source), target: filesOf(target) },
    { from: "staging", to: "shop", copiesSecrets: false, settlements: new Map(Object.entries(settled)), ...terms },
  );
  const { manifests, findings } = readManifests(result.files);
  expect(findings).toEqual([]);
  return { ...result, objects: manifests.map(({ object }) => object), names: result.conflicts.map(({ name }) => name) };
}

const thing = (spec, name = "a") => ({ apiVersion: "v1", kind: "Thing", metadata: { name }, spec });
const rules = (...hosts) => ({ rules: hosts.map(([host, port]) => ({ host, port })) });
const port = (containerPort, more = {}) => ({ ports: [{ name: "http", containerPort, ...more }] });
const variable = (source) => ({ env: [{ name: "A", ...source }] });
const file = (text) => ({ file: text.replaceAll(" ", "\n") });

test.each([
  ["a rule under the target's own host", rules(["s", 1]), rules(["s", 2]), rules(["p", 1]), rules(["p", 2])],
  ["a port that the target has renumbered", port(80), port(80, { x: 1 }), port(90), port(90, { x: 1 })],
  ["separate lines of a text", file("a b c"), file("A b c"), file("a b C"), file("A b C")],
  ["the same change in both", { a: 1 }, { a: 2 }, { a: 2, b: 1 }, { a: 2, b: 1 }],
])("merges %s", (_name, base, source, target, wanted) => {
  expect(promoted([thing(base)], [thing(source)], [thing(target)])).toMatchObject({
    names: [],
    objects: [thing(wanted)],
  });
});

test.each([
  ["a host", rules(["s", 1]), rules(["t", 1]), rules(["p", 1]), "spec.rules[host: p].host"],
  ["hosts that each has added", {}, rules(["s", 1]), rules(["p", 1]), "spec.rules"],
  ["a port's number", port(80), port(81), port(90), "spec.ports[containerPort: 90, protocol: TCP].containerPort"],
  [
    "where a variable is from",
    variable({ value: "1" }),
    variable({ valueFrom: { a: 1 } }),
    variable({ value: "2" }),
    "spec.env[name: A]",
  ],
  ["a probe that the source removed", { probe: { a: 1, b: 1 } }, {}, { probe: { a: 2, b: 1 } }, "spec.probe"],
  ["a probe that the target removed", { probe: { a: 1, b: 1 } }, { probe: { a: 2, b: 1 } }, {}, "spec.probe"],
  ["a list without keys", { args: ["a"] }, { args: ["b"] }, { args: ["a", "c"] }, "spec.args"],
])("a conflict over %s is settled wholly for one side", (_name, base, source, target, path) => {
  const name = `Thing/a:${path}`;
  for (const [side, spec] of Object.entries({ source, target })) {
    const { names, objects } = promoted([thing(base)], [thing(source)], [thing(target)], { [name]: side });
    expect([names, objects]).toEqual([[name], [thing(spec)]]);
  }
});

test("settling a text chooses only between the lines that both changed", () => {
  const [base, source, target] = ["a b c d e", "A b S d e", "a b T d E"].map((text) => [thing(file(text))]);
  expect(promoted(base, source, target, { "Thing/a:spec.file": "target" }).objects).toEqual([thing(file("A b T d E"))]);
});

const deployment = (image, replicas, more = "") => `# The shop.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
    replicas: ${replicas}     # Agreed with Ada.
    containers:
    # First.
    - name: app
      image: ${image} # Pinned.
${more}`;
const flags = "# New flags.\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: flags\n  namespace: staging\n";

test("keeps the target's files, comments and layout, and brings a new object's", () => {
  const own = { path: "own.json", content: JSON.stringify(thing({ a: 1 }, "own")) };
  const old = printManifests([thing({}, "old")]);
  const { files, kept } = promoted(
    `${deployment("app:1", 1)}---\n${old}`,
    [
      { path: "all.yaml", content: deployment("app:2", 1, "      tty: 'on'\n") },
      { path: "flags.yaml", content: flags },
    ],
    [{ path: "web.yaml", content: deployment("app:1", 4) }, own, { path: "old.yaml", content: old }],
  );
  expect(files).toEqual([
    { path: "web.yaml", content: deployment("app:2", 4, '      tty: "on"\n') },
    own,
    { path: "flags.yaml", content: flags.replace("staging", "shop") },
  ]);
  expect(kept).toEqual([
    { subject: "Deployment/web", path: "spec.replicas", source: 1, target: 4 },
    { subject: "Thing/own", path: "", target: "(exists)" },
  ]);
});

test("a value with an anchor changes alone", () => {
  const text = (spec) => `apiVersion: v1\nkind: Thing\nmetadata: { name: a }\nspec: ${spec}\n`;
  const { objects } = promoted(text("{a: 1, b: 1}"), text("{a: 2, b: 1}"), text("{a: &n 1, b: *n}"));
  expect(objects).toEqual([thing({ a: 2, b: 1 })]);
});

test("a hook with a generated name is merged, and still has no name", () => {
  const hook = (a) => [
    { ...thing({ a }), metadata: { generateName: "job-", annotations: { "helm.sh/hook": "pre-upgrade" } } },
  ];
  expect(promoted(hook(1), hook(2), hook(1)).files).toEqual(filesOf(hook(2)));
});

// A stack as a flat map, of which a three-way merge is plain: `a/x` is the field x of the object a.
const values = fc.constantFrom("1", "on", "a: b", "é #", "", undefined);
const keys = ["a", "b", "c"].flatMap((name) => ["x", "y", "E", "F"].map((field) => `${name}/${field}`));
const flat = fc.record(Object.fromEntries(keys.map((key) => [key, values])));
const edits = fc.array(fc.tuple(fc.constantFrom(...keys), values), { maxLength: 6 }).map(Object.fromEntries);

function stackOf(fields, names = ["a", "b", "c"]) {
  return names.map((name) => {
    const set = (some) =>
      some.map((field) => [field, fields[`${name}/${field}`]]).filter(([, value]) => value !== undefined);
    const env = set(["E", "F"]).map(([name, value]) => ({ name, value }));
    return thing({ ...Object.fromEntries(set(["x", "y"])), ...(env.length > 0 && { env }) }, name);
  });
}

const layouts = fc.constantFrom(
  printManifests,
  (objects) => objects.map((one) => JSON.stringify(one)).join(""),
  (objects) =>
    objects
      .map((one) => `--- # One.\n${printManifests([one])}`)
      .join("")
      .replaceAll("\n", "\r\n"),
  (objects) => printManifests([{ apiVersion: "v1", kind: "List", items: objects }]),
);

const sorted = (objects) =>
  objects
    .map((one) => ({
      ...one,
      spec: { ...one.spec, env: (one.spec.env ?? []).toSorted((a, b) => a.name.localeCompare(b.name)) },
    }))
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));

test("each field gets the value of the side that changed it, and each remaining difference is listed", () => {
  const side = fc.constantFrom("source", "target");
  const property = fc.property(flat, edits, edits, layouts, side, (base, ours, theirs, layout, side) => {
    const [source, target] = [
      { ...base, ...ours },
      { ...base, ...theirs },
    ];
    const texts = [base, source, target].map((fields) => layout(stackOf(fields)));
    const clashes = keys.filter((key) => new Set([base[key], source[key], target[key]]).size === 3);
    const wanted = Object.fromEntries(
      keys.map((key) => {
        const winner = clashes.includes(key) ? side : source[key] === base[key] ? "target" : "source";
        return [key, { source, target }[winner][key]];
      }),
    );
    const { names } = promoted(...texts);
    const { objects, kept } = promoted(...texts, Object.fromEntries(names.map((name) => [name, side])));
    expect(sorted(objects)).toEqual(sorted(stackOf(wanted)));
    expect(names).toHaveLength(clashes.length);
    const differing = keys.filter((key) => wanted[key] !== source[key] && !clashes.includes(key));
    // The order of a list can differ too.
    expect(kept.filter(({ path }) => path !== "spec.env")).toHaveLength(differing.length);
  });
  fc.assert(property, { seed: 15, numRuns: 150 });
});

test("objects come and go with the source, in any layout, and promoting again changes nothing", () => {
  const names = fc.subarray(["a", "b", "c"]);
  const property = fc.property(flat, names, names, names, layouts, layouts, (fields, was, ours, theirs, one, other) => {
    const [base, source, target] = [
      one(stackOf(fields, was)),
      one(stackOf(fields, ours)),
      other(stackOf(fields, theirs)),
    ];
    const wanted = ["a", "b", "c"].filter((name) =>
      (was.includes(name) === ours.includes(name) ? theirs : ours).includes(name),
    );
    const { objects, files, conflicts } = promoted(base, source, target);
    expect([sorted(objects), conflicts]).toEqual([sorted(stackOf(fields, wanted)), []]);
    if (files.length > 0) expect(promoted(source, source, files).files).toEqual(files);
  });
  fc.assert(property, { seed: 15, numRuns: 150 });
});
