import { targetKey } from "@/lib/kube/target";
import type { Fix } from "@/lib/plan/finding";
import { parseFiles, type Document } from "./documents";
import { flatten } from "./lists";
import type { Range } from "./locate";
import type { ManifestFile, SourcePath } from "./manifest";
import { place } from "./placed";
import { linkedTo, portUsersByName } from "./port-group";
import { containerPortNames, policyPorts, probePorts, servicePorts, type Placed, type PortUse } from "./port-uses";
import { readItem } from "./read";

type Editable = Placed & { fileIndex: number; rangeOf(path: SourcePath): Range | undefined };

function editablesIn(document: Document, fileIndex: number, namespace: string): Editable[] {
  return Array.from(flatten(document.value)).flatMap((item) => {
    const manifest = readItem(document, item);
    if (Array.isArray(manifest)) return [];
    return { ...place(manifest, namespace), fileIndex, rangeOf: (path) => document.rangeOf([...item.path, ...path]) };
  });
}

function usesToRename(objects: Editable[], fix: Fix): [Editable, PortUse[]][] {
  const users = portUsersByName(objects).get(fix.from);
  const workload = users?.workloads.find(({ target }) => targetKey(target) === targetKey(fix.workload));
  if (!users || !workload) return [];
  const { workloads, services } = linkedTo(workload, users);
  if (workloads.some(({ object }) => containerPortNames(object).some(({ value }) => value === fix.to))) return [];
  const usesIn = (item: Editable): PortUse[] => {
    if (workloads.includes(item)) return [...containerPortNames(item.object), ...probePorts(item.object)];
    return services.includes(item)
      ? servicePorts(item, "targetPort")
      : workloads.flatMap((one) => policyPorts(item, one));
  };
  return objects.map((item) => [item, usesIn(item).filter(({ value }) => value === fix.from)]);
}

function replaceRanges(content: string, ranges: Range[], text: string): string {
  let [result, copied] = ["", 0];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    // Through an alias, several fields can be written in one place.
    if (start < copied) continue;
    result += content.slice(copied, start) + text;
    copied = end;
  }
  return result + content.slice(copied);
}

/** Changes only the characters of the names. A fix that no longer fits the text changes nothing. */
export function applyFix(files: ManifestFile[], fix: Fix): ManifestFile[] {
  const objects = parseFiles(files).flatMap((parsed, i) =>
    parsed.flatMap(({ document }) => (document ? editablesIn(document, i, fix.defaultNamespace) : [])),
  );
  const ranges = files.map((): Range[] => []);
  for (const [item, uses] of usesToRename(objects, fix)) {
    for (const { path } of uses) {
      const range = item.rangeOf(path);
      if (range) ranges[item.fileIndex]?.push(range);
    }
  }
  return files.map(({ path, content }, i) => ({ path, content: replaceRanges(content, ranges[i] ?? [], fix.to) }));
}
