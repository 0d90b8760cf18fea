import { expect, test } from "vitest";
import { managerOf } from "./managed-fields";

const managed = (...entries) => ({
  metadata: {
    managedFields: entries.map(([manager, fieldsV1], i) => ({
      manager,
      fieldsV1,
      time: `2026-01-0${i + 1}T00:00:00Z`,
    })),
  },
});
const replicas = { "f:spec": { "f:replicas": {} } };

test("names the latest of the managers that own a field", () => {
  const object = managed(["helm", replicas], ["hpa", replicas], ["kubectl", { "f:spec": { "f:paused": {} } }]);
  expect(managerOf(object, ["spec", "replicas"])).toBe("hpa");
  expect(managerOf(object, ["spec", "strategy"])).toBeUndefined();
});

test("follows a list item by its keys", () => {
  const port = (protocol) => ({ "f:ports": { [`k:{"port":53,"protocol":"${protocol}"}`]: { ".": {}, "f:name": {} } } });
  const object = managed(["tcp", port("TCP")], ["udp", port("UDP")]);
  expect(
    managerOf(object, [
      "ports",
      [
        ["port", "53"],
        ["protocol", "TCP"],
      ],
      "name",
    ]),
  ).toBe("tcp");
});

test("the owner of a list that is replaced as one owns what is in it", () => {
  expect(managerOf(managed(["helm", { "f:tolerations": {} }]), ["tolerations", [["key", "gpu"]], "value"])).toBe(
    "helm",
  );
});

test("a manager that sent an empty map does not own what another put in it", () => {
  const object = managed(["vpa", { "f:resources": { "f:limits": { "f:cpu": {} } } }], ["helm", { "f:resources": {} }]);
  expect(managerOf(object, ["resources", "limits", "cpu"])).toBe("vpa");
});

test("a manager with no fields owns none", () => {
  expect(managerOf(managed(["idle", {}]), ["spec", "replicas"])).toBeUndefined();
});
