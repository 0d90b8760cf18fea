import { useState } from "react";
import { intentSchema, type Intent, type ActionType } from "@/lib/intents/intent";
import { requestForms } from "./registry";
import type { Draft, Values } from "./request-form";
import { useValues } from "./use-values";

export type Start = { type: ActionType; cluster: string; values: Values };

type DraftState = {
  type: ActionType;
  draft: Draft;
  /** Undefined until every field is valid. */
  intent: Intent | undefined;
  setType: (type: ActionType) => void;
  setCluster: (cluster: string) => void;
  showAllErrors: () => void;
};

export function useDraft(start: Start): DraftState {
  const [type, setType] = useState(start.type);
  const [cluster, setCluster] = useState(start.cluster);
  const { values, set, suggest, setTyped, errorsOf, setAllErrors } = useValues(start.values);
  const parsed = intentSchema.safeParse({ type, cluster, ...requestForms[type].toIntent(values) });

  return {
    type,
    intent: parsed.data,
    draft: { cluster, values, errors: errorsOf(parsed.error), suggest, set },
    setCluster,
    showAllErrors: () => setAllErrors(true),
    setType(next) {
      setType(next);
      setAllErrors(false);
      if (requestForms[next].subject === requestForms[type].subject) return;
      setTyped(({ namespace }) => (namespace === undefined ? {} : { namespace }));
    },
  };
}
