import { useEffect } from "react";
import { useObject } from "@/components/api/objects";
import type { Draft } from "@/components/requests/request-form";
import type { JsonObject } from "@/lib/kube/json";
import { uidOf } from "@/lib/kube/metadata";
import { useWorkloadTarget } from "./workload-fields";

/**
 * The chosen object, with its UID in the value `uid`. A form keeps its edits under that UID, so that what was typed for
 * one object is never sent to another, and is there again on choosing the first once more.
 */
export function useEditedObject(draft: Draft): { object: JsonObject | undefined; error: Error | null } {
  const { collection, name } = useWorkloadTarget(draft);
  const { data, error } = useObject(collection, name);
  const { values, suggest } = draft;
  // The read lags behind the fields while someone types in them.
  const isChosen = name === (values.name ?? "") && collection.namespace === (values.namespace ?? "");
  const object = isChosen ? data : undefined;
  const uid = uidOf(object);
  useEffect(() => suggest("uid", uid), [suggest, uid]);
  return { object, error };
}
