import { useEffect, useMemo } from "react";
import { useObject } from "@/components/api/objects";
import { hasCode } from "@/components/api/request";
import { useAsked } from "@/components/requests/amending";
import type { Draft, Values } from "@/components/requests/request-form";
import { useOpenStep } from "@/components/sequences/stepping";
import { namespaceOf, type Intent } from "@/lib/intents/intent";
import { type JsonObject, objectAt, parseJson, stringifyJson } from "@/lib/kube/json";
import { resourceVersionOf, uidOf, withoutServerFields } from "@/lib/kube/metadata";
import { apiVersionOf } from "@/lib/kube/resource";
import { withMetadata } from "@/lib/plan/attempt";
import { useWorkloadTarget } from "./workload-fields";

type EditedObject = {
  /** What the form shows. It follows the cluster until the first keystroke, and is the request's base from then on. */
  object: JsonObject | undefined;
  live: JsonObject | undefined;
  error: Error | null;
  /** In a form that was filled from a request about this very object: that request, to fill the fields that depend on the object. */
  asked: Intent | undefined;
  /** For the fields that change the object, as opposed to those that choose it. */
  editing: Draft;
};

const seenField = ({ uid }: Values): string => `seen ${uid}`;
const objectOf = (text: string | undefined): JsonObject | undefined => (text ? objectAt(parseJson(text)) : undefined);

/** The `object` of `useEditedObject`. */
export function seenIn(values: Values): JsonObject | undefined {
  return objectOf(values[seenField(values)]);
}

/** A Secret's masks never change, so only its version can tell that someone has written to it. */
function textOf(live: JsonObject): string {
  const resourceVersion = live.kind === "Secret" ? resourceVersionOf(live) : undefined;
  return stringifyJson(withMetadata(withoutServerFields(live), { resourceVersion }));
}

/**
 * The chosen object, with its UID in the value `uid`. A form keeps its edits under that UID, so that what was typed for
 * one object is never sent to another, and is there again on choosing the first once more.
 */
export function useEditedObject(draft: Draft, subresource?: string): EditedObject {
  const { collection, name } = useWorkloadTarget(draft);
  const isServed = !subresource || collection.resource?.subresources.includes(subresource);
  const { data, error } = useObject(collection, isServed ? name : "", subresource);
  const { values, set, suggest } = draft;
  // The read lags behind the fields while someone types in them.
  const isChosen = name === (values.name ?? "") && collection.namespace === (values.namespace ?? "");
  // An earlier stage may create it. A step then says what to add to it, whatever else it will have.
  const isComing = useOpenStep() !== undefined && !subresource && hasCode(error, "not-found");
  const { cluster, resource, namespace } = collection;
  const coming = useMemo(() => {
    // The version is the one that the server gives an object that is yet to come.
    const metadata = { name, uid: [cluster, resource?.kind, namespace, name].join("/"), resourceVersion: "1" };
    return isComing && resource ? { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata } : undefined;
  }, [isComing, cluster, resource, namespace, name]);
  const live = isChosen ? (data ?? coming) : undefined;
  const uid = uidOf(live);
  useEffect(() => {
    suggest("uid", uid);
    if (live) suggest(seenField({ uid }), textOf(live));
  }, [suggest, uid, live]);

  const seen = values.uid === uid ? values[seenField(values)] : undefined;
  const amended = useAsked();
  const named = amended && "kind" in amended && [amended.cluster, namespaceOf(amended), amended.kind, amended.name];
  const isAsked = named && named.join() === [draft.cluster, values.namespace, values.kind, values.name].join();
  const asked = isAsked && seen ? amended : undefined;
  function setAndHold(field: string, value: string): void {
    if (seen) set(seenField(values), seen);
    set(field, value);
  }
  return { object: useMemo(() => objectOf(seen), [seen]), live, error, asked, editing: { ...draft, set: setAndHold } };
}
