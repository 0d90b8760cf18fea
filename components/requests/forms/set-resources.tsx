import { Gauge } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import {
  containerBase,
  ContainerFields,
  containerIn,
  hasEditableTemplate,
} from "@/components/requests/fields/container-fields";
import { TextField } from "@/components/requests/fields/text-field";
import { seenIn, useEditedObject } from "@/components/requests/fields/use-edited-object";
import type { Draft, RequestForm, Values } from "@/components/requests/request-form";
import { isQuantity } from "@/lib/intents/values";
import { textAt, type JsonObject } from "@/lib/kube/json";

const quantities = [
  { section: "requests", resource: "cpu", label: "CPU request" },
  { section: "limits", resource: "cpu", label: "CPU limit" },
  { section: "requests", resource: "memory", label: "Memory request" },
  { section: "limits", resource: "memory", label: "Memory limit" },
].map((quantity) => ({ ...quantity, field: `${quantity.section}-${quantity.resource}` }));

type QuantityProps = { draft: Draft; container: JsonObject | undefined; quantity: (typeof quantities)[number] };

function QuantityField({ draft, container, quantity }: QuantityProps): ReactNode {
  const { section, resource, field, label } = quantity;
  const current = textAt(container, "resources", section, resource);
  const { suggest } = draft;
  useEffect(() => suggest(field, current), [suggest, field, current]);
  return <TextField draft={draft} field={field} label={label} placeholder="None" />;
}

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { object, editing } = useEditedObject(draft);
  const container = containerIn(object, draft.values)?.container;
  const error = draft.errors.requests;
  return (
    <>
      <ContainerFields draft={draft} object={object} />
      <div className="grid grid-cols-2 gap-3">
        {quantities.map((quantity) => (
          <QuantityField key={quantity.field} draft={editing} container={container} quantity={quantity} />
        ))}
      </div>
      <p role={error && "alert"} className={`text-xs ${error ? "text-bad" : "text-muted"}`}>
        {error ? "Change at least one of these." : "Empty a field to remove that request or limit."}
      </p>
    </>
  );
}

/** Only what was changed, so that the request leaves alone what someone else sets meanwhile. */
function changedIn(values: Values, wanted: string): object | undefined {
  const seen = containerIn(seenIn(values), values)?.container;
  const entries = quantities.flatMap(({ section, resource, field }) => {
    const text = values[field]?.trim() ?? "";
    return section === wanted && text !== (textAt(seen, "resources", section, resource) ?? "")
      ? [[resource, text || null]]
      : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export const setResources: RequestForm = {
  label: "Set resources",
  description: "Change what one container requests, and its limits. Its Pods are replaced.",
  icon: Gauge,
  subject: "workload",
  Fields,
  toIntent(values) {
    const { namespace, kind, name, container } = values;
    return {
      namespace,
      kind,
      name,
      container,
      requests: changedIn(values, "requests"),
      limits: changedIn(values, "limits"),
      base: containerBase(values, "resources"),
    };
  },
  fromIntent(intent) {
    if (intent.type !== "set-resources") return undefined;
    const given = (["requests", "limits"] as const).flatMap((section) =>
      Object.entries(intent[section] ?? {}).map(([resource, text]) => [`${section}-${resource}`, String(text ?? "")]),
    );
    const isShown = given.every(([name]) => quantities.some(({ field }) => field === name));
    return isShown ? Object.fromEntries(given) : undefined;
  },
  faultsIn(values) {
    const faulty = quantities.filter(({ field }) => !isQuantity(values[field]?.trim() || "0"));
    return Object.fromEntries(faulty.map(({ field }) => [field, "Write a quantity, such as 250m, 2 or 512Mi."]));
  },
  fits: hasEditableTemplate,
};
