import { expect } from "vitest";
import { email, grantsWith } from "@/testing/installation";
import { podTemplate, workload } from "@/testing/objects";
import { applied, object, stackOf } from "@/testing/stacks";
import { test } from "@/testing/two-clusters";
import { listVersions } from "./versions";

function app({ tag = "1", replicas = 1, level = "info", key = "hidden-1" }) {
  const template = podTemplate("app");
  template.spec.containers[0].image = `registry.example.com/app:${tag}`;
  return [
    workload("Deployment", "app", { replicas, template }),
    object("v1", "ConfigMap", "app", { data: { level } }),
    object("v1", "Secret", "app", { stringData: { key } }),
  ];
}

test("production is behind when staging has moved on, and not for what is its own", async ({ cs, space }) => {
  const from = { cluster: "staging", namespace: space.name, stack: "app" };
  const inStaging = (values) => applied(cs, stackOf(space, app(values), { cluster: "staging" }));
  const inProduction = (values) => applied(cs, stackOf(space, app({ replicas: 4, key: "hidden-own", ...values })));
  const comparison = async () => (await listVersions(cs.viewer, {})).items[0].instances[1].comparison;

  await inStaging({});
  await inProduction({});
  expect(await comparison()).toEqual({ source: from, state: "same", differences: [] });

  await inStaging({ tag: "2" });
  const answer = await listVersions(cs.viewer, {});
  const differences = [{ name: "image app", here: "1", source: "2" }];
  expect(answer).toMatchObject({
    columns: [
      { environment: "staging", clusters: ["staging"] },
      { environment: "production", clusters: ["sandbox"] },
    ],
    items: [
      {
        stack: "app",
        instances: [
          {
            cluster: "staging",
            revision: 2,
            version: { images: ["registry.example.com/app:2"] },
            comparison: undefined,
          },
          { cluster: "sandbox", revision: 1, comparison: { state: "behind", differences } },
        ],
      },
    ],
  });
  expect(JSON.stringify(answer)).not.toMatch(/hidden-|aGlkZGVu/);

  await applied(cs, { type: "stack-apply", namespace: space.name, stack: "app", promote: { from } });
  expect((await comparison()).state).toBe("same");
  await inStaging({ tag: "2", replicas: 2 });
  expect((await comparison()).state, "production has replicas of its own").toBe("same");
  await inStaging({ tag: "2", replicas: 2, level: "debug" });
  expect(await comparison()).toEqual({ source: from, state: "behind", differences: [] });
  await inProduction({ tag: "2-hotfix", level: "debug" });
  expect((await comparison()).state).toBe("differs");
}, 300_000);

test("rows and columns hold only what the viewer may see, and no answer depends on a Secret", async ({
  cs,
  space,
  staging,
}) => {
  const other = { name: `${space.name}-staging` };
  await staging.admin.post("/api/v1/namespaces", { metadata: other });
  const from = { cluster: "staging", namespace: other.name, stack: "app" };
  await applied(cs, stackOf(other, app({}), { cluster: "staging" }));
  await applied(cs, { type: "stack-apply", namespace: space.name, stack: "app", promote: { from } });
  await applied(cs, stackOf(other, app({ key: "hidden-2" }), { cluster: "staging" }));
  await applied(cs, stackOf(space, [object("v1", "ConfigMap", "lone", {})], { stack: "lone" }));
  const rows = async (who, input = {}) =>
    (await listVersions(who, input)).items.map(({ instances }) =>
      instances.map(({ namespace, stack, comparison }) => [namespace, stack, comparison?.state]),
    );
  const joined = [
    [other.name, "app", undefined],
    [space.name, "app", "same"],
  ];
  const lone = [[space.name, "lone", undefined]];

  expect(await rows(cs.viewer)).toEqual([joined, lone]);
  expect(await rows(cs.viewer, { namespace: other.name })).toEqual([joined]);
  expect(await rows(cs.guest)).toEqual([[[space.name, "app", undefined]], lone]);
  expect(await listVersions(cs.nobody, {})).toEqual({ columns: [], items: [] });
  await expect(listVersions(cs.viewer, { namespace: "No Such" })).rejects.toMatchObject({ code: "invalid-input" });

  const clusters = [
    ...cs.app.config().clusters,
    { name: "lab", inCluster: true },
    { name: "us", environment: "production", inCluster: true },
    { name: "hidden", inCluster: true },
  ];
  const grants = [
    ...grantsWith(space.name),
    { role: "viewer", users: [email("nobody")], clusters: ["s*", "lab", "us"] },
  ];
  await cs.configure({ clusters, grants });
  expect((await listVersions(await cs.as("nobody"), {})).columns.map(({ clusters }) => clusters)).toEqual([
    ["staging"],
    ["lab"],
    ["sandbox", "us"],
  ]);

  // What has been read is remembered, and what cannot be read costs only its own version.
  await applied(cs, stackOf(space, [object("v1", "ConfigMap", "lone", { data: { a: "b" } })], { stack: "lone" }));
  await cs.app.store.client.stackRevision.updateMany({ data: { sealed: "damaged" } });
  const { items } = await listVersions(cs.viewer, {});
  expect(items.map(({ instances }) => instances.map(({ version }) => version?.images.length))).toEqual([
    [1, 1],
    [undefined],
  ]);
});
