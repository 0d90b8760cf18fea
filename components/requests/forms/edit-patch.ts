import { isJsonObject, type JsonObject } from "@/lib/kube/json";
import { mergePatchBetween } from "@/lib/kube/merge-patch";
import { readDocuments } from "@/lib/manifests/documents";
import { isProblem } from "@/lib/wire/problem";

type EditFault = { message: string; line?: number };

function objectIn(content: string): { object: JsonObject } | { fault: EditFault } {
  try {
    const { documents, findings } = readDocuments({ path: "", content });
    const [fault] = findings;
    if (fault) return { fault };
    const [first, second] = documents;
    if (first && !second && isJsonObject(first.value)) return { object: first.value };
    return { fault: { message: "An edit takes exactly one object.", line: second?.line } };
  } catch (error) {
    if (!isProblem(error)) throw error;
    return { fault: { message: error.message } };
  }
}

/** The merge patch from the YAML that was shown to the YAML that was typed. An untouched mask is not in it. */
export function editPatch(shown: string, typed: string): { patch?: JsonObject; fault?: EditFault } {
  const [before, after] = [objectIn(shown), objectIn(typed)];
  if ("fault" in after) return after;
  if ("fault" in before) return before;
  return { patch: mergePatchBetween(before.object, after.object) };
}
