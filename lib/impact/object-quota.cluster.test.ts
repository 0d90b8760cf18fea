import { describe, expect } from "vitest";
import { admin } from "@/testing/cluster-test";
import { said, template, test } from "@/testing/impact";
import { eventually } from "@/testing/installation";
import { customKind } from "@/testing/objects";
import { applied, configMap, object, service, stackOf } from "@/testing/stacks";

const quota = (hard, more) => object("v1", "ResourceQuota", "team", { spec: { hard, ...more } });
const secrets = (...names) => names.map((name) => object("v1", "Secret", name));
const exceeded = async (cs, space, objects) => said(await cs.plan(stackOf(space, objects)), "quota-exceeded");

async function addQuota(space, ...spec) {
  await admin.post(space.core("resourcequotas"), quota(...spec));
  await eventually(async () => expect((await admin.get(space.core("resourcequotas/team"))).status.used).toBeDefined());
}

describe.concurrent("objects that fit a quota only one by one", () => {
  const claim = (name) =>
    object("v1", "PersistentVolumeClaim", name, {
      spec: { accessModes: ["ReadWriteOnce"], storageClassName: "slow", resources: { requests: { storage: "2Gi" } } },
    });
  const pod = (name) =>
    object("v1", "Pod", name, { spec: template(name, { resources: { requests: { cpu: "20m" } } }).spec });
  const exposed = (name) =>
    service(name, { type: "NodePort", ports: [80, 81].map((port) => ({ name: `p${port}`, port })) });

  for (const [resource, limit, plural, make] of [
    ["secrets", "2", "secrets", (name) => secrets(name)[0]],
    ["count/services", "2", "services", service],
    ["services.nodeports", "5", "services", exposed],
    ["requests.storage", "5Gi", "persistentvolumeclaims", claim],
    ["slow.storageclass.storage.k8s.io/requests.storage", "4Gi", "persistentvolumeclaims", claim],
    ["requests.cpu", "50m", "pods", pod],
  ]) {
    test(`are blocked just where the cluster stops them: ${resource}`, async ({ cs, space }) => {
      await addQuota(space, { [resource]: limit });
      const [a, b, c] = ["a", "b", "c"].map((name) => make(name));
      await expect(cs.submit(stackOf(space, [a, b, c]))).rejects.toThrow();
      expect(await exceeded(cs, space, [a, b, c])).toContain(`allows ${limit} of ${resource}`);
      expect(await exceeded(cs, space, [a, b])).toBe("");
      for (const one of [a, b]) await eventually(() => admin.post(space.core(plural), one));
      expect((await admin.request("POST", space.core(plural), { body: c })).status).toBe(403);
    });
  }

  test("counts no room from what is pruned afterwards, and counts a quota that is raised first", async ({
    cs,
    space,
  }) => {
    await addQuota(space, { secrets: "2" });
    await applied(cs, stackOf(space, secrets("old")));
    expect(await exceeded(cs, space, secrets("a", "b"))).toContain(
      "1 is in use. With Secret a and Secret b that would be 3",
    );
    const raised = stackOf(space, [quota({ secrets: "3" }), ...secrets("a", "b")], { takeOver: true });
    expect(said(await cs.plan(raised), "quota-exceeded")).toBe("");
  });

  test("counts against a quota, a Namespace and a CRD that the same stack brings", async ({ cs, space }) => {
    const [home, group] = [{ name: `${space.name}-new` }, `${space.name}.example.com`];
    const frame = [object("v1", "Namespace", home.name), customKind(group, "Goose", "geese")];
    const geese = ["a", "b"].map((name) => object(`${group}/v1`, "Goose", name));
    const within = (hard, objects) => exceeded(cs, home, [...frame, quota(hard), ...objects]);
    expect(await within({ [`count/geese.${group}`]: "1" }, geese)).toContain("Goose a and Goose b");
    expect(await within({ [`count/geese.${group}`]: "2" }, geese)).toBe("");
    expect(await within({ configmaps: "1" }, [configMap("a")])).toContain("1 is in use");
    expect(await within({ configmaps: "2" }, [configMap("a")])).toBe("");
  });

  test("leaves alone the Pods outside a quota's scope", async ({ cs, space }) => {
    await addQuota(space, { pods: "1" }, { scopes: ["BestEffort"] });
    expect(await exceeded(cs, space, [pod("a"), pod("b")])).toBe("");
  });
});
