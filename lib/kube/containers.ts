import type { FieldPath } from "./field-path";
import { objectsAt, textAt, type JsonObject } from "./json";
import { podSpecPath } from "./pod-template";

export type PlacedContainer = { name: string; at: FieldPath; container: JsonObject };

/** An object's containers, then its init containers. Custom workloads keep them where a Deployment does. */
export function placedContainers(object: JsonObject): PlacedContainer[] {
  const spec = podSpecPath(object) ?? ["spec", "template", "spec"];
  return ["containers", "initContainers"].flatMap((list) =>
    objectsAt(object, ...spec, list).map((container): PlacedContainer => {
      const name = textAt(container, "name") ?? "";
      return { name, at: [...spec, list, [["name", name]]], container };
    }),
  );
}
