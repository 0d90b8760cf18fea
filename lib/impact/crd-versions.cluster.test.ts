import { expect } from "vitest";
import { admin, codes, test } from "@/testing/cluster-test";
import { said } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { customKind } from "@/testing/objects";
import { applied, object, stackOf } from "@/testing/stacks";

const version = (name, more = {}) => ({ ...customKind("", "", "").spec.versions[0], name, storage: false, ...more });
const [v1, v2] = [version("v1"), version("v2", { storage: true })];

async function notesIn(cs, space, ...versions) {
  const group = `${space.name}.example.com`;
  const base = customKind(group, "Note", "notes");
  const stack = (...versions) => stackOf(space, [{ ...base, spec: { ...base.spec, versions } }]);
  const path = (version, name = "") => space.path(`${group}/${version}`, `notes${name && `/${name}`}`);
  await applied(cs, stack(...versions));
  for (const { name } of versions) await eventually(() => admin.get(path(name)));
  return {
    stack,
    path,
    definition: `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${base.metadata.name}`,
    edit: (...versions) => ({ type: "edit", kind: "crd", name: base.metadata.name, patch: { spec: { versions } } }),
    apply: (version, name, manager) =>
      admin.apply(
        path(version, name),
        object(`${group}/${version}`, "Note", name, { spec: { [manager]: 1 } }),
        manager,
      ),
    isGone: (version) => eventually(async () => expect((await admin.request("GET", path(version))).status).toBe(404)),
  };
}

test("foresees that objects whose managedFields name a removed version can no longer be applied", async ({
  cs,
  space,
}) => {
  const notes = await notesIn(cs, space, v1, v2);
  expect(codes(await cs.plan(notes.stack(v2)))).toEqual(["info crd-version"]);
  await Promise.all(["old", "moved", "cleaned"].map((name) => notes.apply("v1", name, "deployer")));
  await Promise.all([notes.apply("v2", "moved", "deployer"), notes.apply("v2", "old", "another")]);
  expect(said(await cs.plan(notes.edit(v2)), "crd-version")).toContain("the managedFields of 2 objects still name");
  await admin.patch(notes.path("v2", "cleaned"), { metadata: { managedFields: [{}] } });

  const { plan } = await applied(cs, notes.stack(v2));
  expect([plan.risk, codes(plan)]).toEqual(["high", ["warning crd-version"]]);
  expect(said(plan, "crd-version")).toMatch(`of 1 object still name: ${space.name}/old.`);
  expect(said(plan, "crd-version")).toMatch("until deployer has applied them");
  await notes.isGone("v1");
  await expect(notes.apply("v2", "old", "deployer")).rejects.toThrow(/500: request to convert CR to an invalid/);
  for (const name of ["moved", "cleaned"]) await notes.apply("v2", name, "deployer");
});

test("says how to be rid of a stored version, and what an object left behind does", async ({ cs, space }) => {
  const notes = await notesIn(cs, space, { ...v1, storage: true }, version("v2"));
  await notes.apply("v2", "first", "deployer");
  await applied(cs, notes.stack(v1, v2));
  for (const intent of [notes.stack(v2), notes.edit(v2)]) {
    expect((await cs.plan(intent)).findings).toContainEqual(
      expect.objectContaining({
        code: "crd-version",
        severity: "blocker",
        message: expect.stringContaining("cannot lose v1 yet"),
      }),
    );
  }
  // A replace would delete every object of the kind.
  const replacing = await cs.plan({ ...notes.stack(v2), replace: true });
  expect([replacing.steps[0].effect, said(replacing, "immutable-field")]).toEqual(["update", ""]);
  await expect(admin.patch(notes.definition, { spec: { versions: [v2] } })).rejects.toThrow(/422.*storedVersions/);

  await admin.patch(`${notes.definition}/status`, { status: { storedVersions: ["v2"] } });
  await admin.patch(notes.definition, { spec: { versions: [v2] } });
  await eventually(() =>
    expect(admin.get(notes.path("v2", "first"))).rejects.toThrow(/500: request to convert CR from/),
  );
});

test("only notes a version that is no longer served, since its objects still work, unless it is the last", async ({
  cs,
  space,
}) => {
  const notes = await notesIn(cs, space, v1, v2);
  await notes.apply("v1", "first", "deployer");
  expect(codes(await cs.plan(notes.stack(v1, v2, version("v3"))))).toEqual([]);
  const unserved = { ...v1, served: false };
  const { plan } = await applied(cs, notes.stack(unserved, v2));
  expect([codes(plan), said(plan, "crd-version")]).toEqual([
    ["info crd-version"],
    expect.stringMatching(/stops serving v1.*last used by deployer/),
  ]);
  await notes.isGone("v1");
  await notes.apply("v2", "first", "another");
  expect(codes(await cs.plan(notes.stack(v2)))).toEqual(["warning crd-version"]);

  const dark = { ...v2, served: false };
  expect(said((await applied(cs, notes.stack(unserved, dark))).plan, "crd-version")).toContain("will serve no version");
  await notes.isGone("v2");
  expect(codes(await cs.plan(notes.stack(dark)))).toEqual(["warning check-failed"]);
  await admin.patch(notes.definition, { spec: { versions: [unserved, v2] } });
});

test("reads only metadata, page by page, and says so when it stops at its limit", async ({ cs, space, proxy }) => {
  const notes = await notesIn(cs, space, v1, v2);
  await notes.apply("v1", "first", "deployer");
  const isList = ({ url }) => url.includes(`${space.name}.example.com/v2/notes?`);
  const items = Array.from({ length: 500 }, (_, n) => ({ metadata: { name: `n${n}` } }));
  proxy.intercept((request) =>
    isList(request) ? { status: 200, body: { items, metadata: { continue: "more" } } } : undefined,
  );
  const plan = await cs.plan(notes.edit(v2));
  expect(said(plan, "check-failed")).toContain("has more than 5000 objects");
  const lists = proxy.requests.filter(isList);
  expect(lists.map(({ url }) => url.includes("continue=more"))).toEqual([false, ...Array(9).fill(true)]);
  expect(lists[0].headers.accept).toContain("PartialObjectMetadataList");
});

test("passes over formats that only describe a value, and tells of a misspelt one", async ({ cs, space }) => {
  const definition = customKind(`${space.name}.example.com`, "Note", "notes");
  const formats = ["int64", "int32", "double", "int-or-string", "quantity", "date-time", "dat-time", "int46"];
  const properties = Object.fromEntries(formats.map((format, n) => [`f${n}`, { type: "string", format }]));
  definition.spec.versions[0].schema.openAPIV3Schema = { type: "object", properties };
  const told = said(await cs.plan(stackOf(space, [definition])), "cluster-warning");
  expect(told.match(/".*"/g).sort()).toEqual(['"dat-time"', '"int46"']);
});
