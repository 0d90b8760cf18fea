import { useMemo, useState } from "react";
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
  const { toIntent, faultsIn } = requestForms[type];
  const { parsed, faults } = useMemo(
    () => ({
      parsed: intentSchema.safeParse({ type, cluster, ...toIntent(values) }),
      faults: faultsIn?.(values) ?? {},
    }),
    [type, cluster, values, toIntent, faultsIn],
  );

  return {
    type,
    intent: Object.keys(faults).length === 0 ? parsed.data : undefined,
    draft: { cluster, values, errors: { ...errorsOf(parsed.error), ...faults }, suggest, set },
    setCluster,
    showAllErrors: () => setAllErrors(true),
    setType(next) {
      setType(next);
      setAllErrors(false);
      // Never more than the target: a consent that was ticked for one request says nothing of another.
      const { subject } = requestForms[next];
      const kept = subject === requestForms[type].subject ? ["namespace", "kind", "name"] : ["namespace"];
      setTyped((typed) => Object.fromEntries(Object.entries(typed).filter(([field]) => kept.includes(field))));
    },
  };
}
