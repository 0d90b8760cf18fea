import type { CelValue } from "@bufbuild/cel";
import { objectAt, textAt, type Json, type JsonObject } from "@/lib/kube/json";
import { isSecret, maskSecret } from "@/lib/kube/masking";
import { labelsOf } from "@/lib/kube/metadata";
import { isKind, typeOf, type Typed } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import type { Scope } from "./cel/expression";
import { celConverter } from "./cel/values";
import type { MutationContext } from "./context";
import { newBudget, spend, type Budget } from "./limits";

/** What stays the same while the rules work on one object. */
export type Run = {
  context: MutationContext;
  type: Typed;
  /** A Namespace is its own. */
  namespace: string | undefined;
  budget: Budget;
  namespaceObject(object: JsonObject): JsonObject | null;
  /** The object as expressions may see it. */
  visible(object: JsonObject): JsonObject;
  /** `selected` must come from what `visible` returns. */
  scope(object: JsonObject, selected?: { item: Json; value: Json }): Scope;
};

const hiddenText = `hidden-${crypto.getRandomValues(new Uint32Array(4)).join("")}`;

function withoutValues(secret: JsonObject): JsonObject {
  const masked = maskSecret(secret, () => hiddenText);
  // A section that is no map gets the usual mask, which is text that a rule could copy.
  for (const section of ["data", "stringData"]) {
    if (typeof masked[section] === "string") masked[section] = secret[section] === null ? null : hiddenText;
  }
  return masked;
}

/** The API server gives every Namespace this label. */
function withNameLabel(namespace: JsonObject, name: string): JsonObject {
  return withMetadata(namespace, { name, labels: { ...labelsOf(namespace), "kubernetes.io/metadata.name": name } });
}

export function startRun(input: JsonObject, context: MutationContext): Run {
  const type = typeOf(input);
  const isNamespace = isKind(type, "", "Namespace");
  const namespace = textAt(input, "metadata", isNamespace ? "name" : "namespace") || context.namespace || undefined;
  const home = namespace
    ? withNameLabel(context.namespaceObject ?? { apiVersion: "v1", kind: "Namespace" }, namespace)
    : null;
  const namespaceObject: Run["namespaceObject"] = (object) =>
    isNamespace && namespace ? withNameLabel(object, namespace) : home;
  const budget = newBudget();
  const toCel = celConverter(hiddenText);
  const views = new WeakMap<JsonObject, JsonObject>();

  function visible(object: JsonObject): JsonObject {
    const known = views.get(object);
    if (known) return known;
    if (isSecret(type)) spend(budget, Object.keys(objectAt(object, "data")).length);
    const masked = isSecret(type) ? withoutValues(object) : object;
    // At admission the object names its namespace, and a plan has to agree with that.
    const view = namespace && !isNamespace ? withMetadata(masked, { namespace }) : masked;
    views.set(object, view);
    return view;
  }

  const scope: Run["scope"] = (object, selected) => ({
    budget,
    // Getters, because most templates use few variables or none.
    variables: {
      get object(): CelValue {
        return toCel(visible(object));
      },
      get namespaceObject(): CelValue {
        return toCel(namespaceObject(object));
      },
      get item(): CelValue {
        return toCel(selected?.item ?? null);
      },
      get value(): CelValue {
        return toCel(selected?.value ?? null);
      },
    },
  });
  return { context, type, namespace, budget, namespaceObject, visible, scope };
}
