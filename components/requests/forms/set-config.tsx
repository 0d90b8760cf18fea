import { KeyRound } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { ConfigKeys } from "@/components/requests/fields/config-keys";
import { ConsentField, ticked } from "@/components/requests/fields/consent-field";
import { seenIn, useEditedObject } from "@/components/requests/fields/use-edited-object";
import { WorkloadFields } from "@/components/requests/fields/workload-fields";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { configKeySchema } from "@/lib/intents/values";
import type { ApiResource } from "@/lib/kube/resource";
import { objectAt } from "@/lib/kube/json";
import { namesSecret } from "@/lib/kube/masking";
import { editsField, editsIn, editsOf, filledIn, setAndRemove } from "./config-edits";
import { baseFor } from "./edit-patch";

function holdsKeys({ group, kind }: ApiResource): boolean {
  return group === "" && (kind === "ConfigMap" || kind === "Secret");
}

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { object, error, asked, editing } = useEditedObject(draft);
  const { values, errors, suggest } = draft;
  const field = editsField(values);
  useEffect(() => {
    const keys = Object.keys({ ...objectAt(object, "data"), ...objectAt(object, "binaryData") });
    if (asked?.type === "set-config") suggest(field, JSON.stringify(editsOf(asked, keys)));
  }, [suggest, field, asked, object]);
  return (
    <>
      <WorkloadFields draft={draft} accepts={holdsKeys} usualKind="ConfigMap" />
      {object ? (
        <ConfigKeys
          object={object}
          edits={editsIn(values)}
          error={errors.set ?? errors.remove}
          onChange={(edits) => editing.set(editsField(values), JSON.stringify(edits))}
        />
      ) : (
        <p className="rounded-lg border border-dashed p-3 text-muted">
          {error?.message ?? "Choose a ConfigMap or a Secret, and its keys appear here."}
        </p>
      )}
      <ConsentField
        draft={draft}
        field="restartConsumers"
        label="Restart the workloads that use it"
        hint="A running Pod keeps the variables that it started with."
      />
    </>
  );
}

export const setConfig: RequestForm = {
  label: "Set config",
  description: "Set or remove keys of a ConfigMap or a Secret.",
  icon: KeyRound,
  subject: "config",
  wide: true,
  Fields,
  toIntent(values) {
    const { namespace, kind, name, restartConsumers } = values;
    const [edits, seen] = [filledIn(values), seenIn(values)];
    const touched = Object.fromEntries(edits.map(({ key }) => [key.trim(), null]));
    const base = seen && baseFor(seen, { data: touched, binaryData: touched });
    return { namespace, kind, name, ...setAndRemove(edits), restartConsumers: ticked(restartConsumers), base };
  },
  faultsIn(values) {
    const keys = filledIn(values).map(({ key }) => key.trim());
    const twice = keys.find((key, i) => keys.indexOf(key) !== i);
    const [fault] = keys.flatMap((key) => configKeySchema.safeParse(key).error?.issues ?? []);
    const message = fault?.message ?? (twice && `The key ${twice} is given twice.`);
    return message ? { set: message } : {};
  },
  holdsSecrets: ({ kind = "" }) => namesSecret(kind),
  fits: (resource, object) => holdsKeys(resource) && object.immutable !== true,
};
