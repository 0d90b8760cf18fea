import { hasStatus } from "@/lib/cluster/error";
import { actionManager } from "@/lib/cluster/write";
import { printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import { describeTarget } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { Apply, Step } from "@/lib/plan/plan";
import { stackManager } from "./owner";

/** `field` is in the API server's notation: `.spec.containers[name="app"].image`. */
export type Conflict = { field: string; manager: string };

export function conflictsOf(error: unknown): Conflict[] {
  if (!hasStatus(error, 409)) return [];
  return error.causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ field = "", message }) => ({
      field,
      manager: /^conflict with "((?:[^"\\]|\\.)*)"/.exec(message)?.[1] ?? message,
    }));
}

function inServerNotation(path: FieldPath): string {
  const keys = (pairs: [string, string][]): string =>
    pairs
      .map((pair) => pair.join("="))
      .sort()
      .join(",");
  return path.map((part) => (typeof part === "string" ? `.${part}` : `[${keys(part)}]`)).join("");
}

/** The server's notation does not quote a key with dots, so it is matched against the diff instead of being parsed. */
function pathOf({ field }: Conflict, { fields }: Step): string {
  const wanted = field.replaceAll('"', "");
  const prefixes = fields.flatMap(({ at }) => at.map((_, i) => at.slice(0, i + 1)));
  const found = prefixes.find((prefix) => inServerNotation(prefix) === wanted);
  return found ? printFieldPath(found) : field.replace(/^\./, "");
}

export function conflictFindings(conflicts: Conflict[], step: Step, { owner, takeOver }: Apply): Finding[] {
  const { target } = step;
  return conflicts
    .filter(({ manager }) => manager !== stackManager(owner))
    .map((conflict): Finding => {
      const path = pathOf(conflict, step);
      const finding = { code: "field-conflict", target, path };
      const field = `${path} of ${describeTarget(target)}`;
      if (conflict.manager === actionManager) {
        const message = `An earlier request through Countersign set ${field}, and this overwrites it.`;
        return { ...finding, severity: "warning", message };
      }
      const message = takeOver
        ? `This takes ${field} over from the manager "${conflict.manager}", which may set it back.`
        : `The manager "${conflict.manager}" owns ${field}, with another value. Remove the field from the manifest, or choose to take fields over.`;
      return { ...finding, severity: takeOver ? "warning" : "blocker", message };
    });
}
