import { withField } from "@/lib/kube/field-path";
import { dig, objectAt, textAt, type JsonObject } from "@/lib/kube/json";

export const mutatedLabel = "countersign.dev/mutation.resource";
export const mutatedByAnnotation = "countersign.dev/mutated-by";

const labelPath = ["metadata", "labels", mutatedLabel];
const annotationPath = ["metadata", "annotations", mutatedByAnnotation];
export const markerPaths = [labelPath, annotationPath];

export function mutatedBy(object: JsonObject): string[] {
  return (textAt(object, ...annotationPath) ?? "").split(/[\s,]+/).filter(Boolean);
}

export function withMarker(object: JsonObject, rules: string[]): JsonObject {
  const names = [...new Set([...mutatedBy(object), ...rules])].join(",");
  return withField(withField(object, labelPath, "true"), annotationPath, names);
}

/** A rule that swaps all the labels would otherwise take the marker off, and so change the object on every pass. */
export function keepingMarker(before: JsonObject, after: JsonObject): JsonObject {
  return markerPaths.reduce((object, path) => {
    const had = dig(before, ...path);
    return had === undefined || had === dig(object, ...path) ? object : withField(object, path, had);
  }, after);
}

/** For comparing. It also drops the maps that only the marker needed. */
export function withoutMarker(object: JsonObject): JsonObject {
  return markerPaths.reduce((marked, path) => {
    const [rest, map] = [withField(marked, path, undefined), path.slice(0, -1)];
    return Object.keys(objectAt(rest, ...map)).length > 0 ? rest : withField(rest, map, undefined);
  }, object);
}
