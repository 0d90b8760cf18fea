import { useCallback, useState } from "react";
import { errorsByField } from "@/components/ui/field-errors";
import { intentSchema, type Intent, type ActionType } from "@/lib/intents/intent";
import { findingsOfInput } from "@/lib/wire/problem";
import { requestForms } from "./registry";
import type { Draft, Values } from "./request-form";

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
  const [typed, setTyped] = useState(start.values);
  const [suggested, setSuggested] = useState<Values>({});
  const [allErrors, setAllErrors] = useState(false);
  const suggest = useCallback<Draft["suggest"]>(
    (field, value) => setSuggested((all) => ({ ...all, [field]: value })),
    [],
  );

  const values = { ...suggested, ...typed };
  const parsed = intentSchema.safeParse({ type, cluster, ...requestForms[type].toIntent(values) });
  const faults = Object.entries(errorsByField(parsed.error && findingsOfInput(parsed.error)));
  // A field that nobody has touched is not yet wrong.
  const errors = Object.fromEntries(faults.filter(([field]) => allErrors || field in typed));

  return {
    type,
    intent: parsed.data,
    draft: { cluster, values, errors, suggest, set: (field, value) => setTyped((all) => ({ ...all, [field]: value })) },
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
