import { Pencil } from "lucide-react";
import { useMemo, type ReactNode } from "react";
import { YamlEditor, type Note } from "@/components/editor/yaml-editor";
import { ObjectFields, objectIn } from "@/components/requests/fields/object-fields";
import { useEditedObject } from "@/components/requests/fields/use-edited-object";
import type { Draft, RequestForm, Values } from "@/components/requests/request-form";
import { uidOf, withoutServerFields } from "@/lib/kube/metadata";
import { printDocument } from "@/lib/manifests/print";
import { editPatch } from "./edit-patch";

function editIn(values: Values): ReturnType<typeof editPatch> {
  const [shown, typed] = [values[`shown ${values.uid}`], values[`typed ${values.uid}`]];
  return shown === undefined || typed === undefined ? {} : editPatch(shown, typed);
}

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { values, errors, set } = draft;
  const { object, error } = useEditedObject(draft);
  const uid = uidOf(object);
  const live = useMemo(() => (object ? printDocument(withoutServerFields(object)) : ""), [object]);
  const notes = useMemo((): Note[] => {
    const { fault } = editIn(values);
    return fault?.line ? [{ line: fault.line, severity: "blocker", message: fault.message }] : [];
  }, [values]);

  function onChange(text: string): void {
    // The object is read again now and then. Compared with a later state, the text would undo others' changes.
    set(`shown ${uid}`, values[`shown ${uid}`] ?? live);
    set(`typed ${uid}`, text);
  }

  const hint =
    object?.kind === "Secret"
      ? "A mask keeps its value. Values under data are base64; plain text goes under stringData."
      : "Only the fields that you change are written.";
  const fault =
    object && errors.patch && (values[`typed ${uid}`] === undefined ? "Change something first." : errors.patch);
  return (
    <>
      <ObjectFields draft={draft} verb="patch" />
      {object ? (
        <div className="space-y-1">
          <div className="h-96 overflow-hidden rounded-md border border-line-strong">
            <YamlEditor
              key={uid}
              label="The object's YAML"
              value={values[`typed ${uid}`] ?? live}
              notes={notes}
              onChange={onChange}
            />
          </div>
          <p role={fault ? "alert" : undefined} className={`text-xs ${fault ? "text-bad" : "text-muted"}`}>
            {fault || hint}
          </p>
        </div>
      ) : (
        <p className="rounded-lg border border-dashed p-3 text-muted">
          {error?.message ?? "Choose an object, and its YAML appears here."}
        </p>
      )}
    </>
  );
}

export const edit: RequestForm = {
  label: "Edit",
  description: "Change any field of any one object, in its YAML.",
  icon: Pencil,
  subject: "object",
  wide: true,
  Fields,
  toIntent: (values) => ({ ...objectIn(values), patch: editIn(values).patch }),
  faultsIn(values) {
    const { fault } = editIn(values);
    return fault ? { patch: fault.line ? `Line ${fault.line}: ${fault.message}` : fault.message } : {};
  },
  fits: ({ verbs }) => verbs.includes("patch"),
};
