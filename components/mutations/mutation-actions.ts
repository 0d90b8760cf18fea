import type { Intent } from "@/lib/intents/intent";

type Action = { title: string; explanation: string; intent: (cluster: string, rule: string) => Intent };

/** The requests that need no editor, by the last segment of their path. */
export const mutationActions = {
  install: {
    title: "Install the CRD",
    explanation: "Adds the kind MutationRule to the cluster. Nothing is mutated until there is a rule.",
    intent: (cluster) => ({ type: "mutation-install", cluster }),
  },
  delete: {
    title: "Delete a rule",
    explanation: "Objects keep what the rule gave them until they are next applied.",
    intent: (cluster, name) => ({ type: "mutation-rule-delete", cluster, name }),
  },
  register: {
    title: "Register the webhook",
    explanation: "The API server will ask Countersign about the kinds and operations that the rules match.",
    intent: (cluster) => ({ type: "mutation-webhook", cluster, registered: true }),
  },
  unregister: {
    title: "Unregister the webhook",
    explanation: "Writes that bypass Countersign will no longer be mutated. Rules still apply to stacks.",
    intent: (cluster) => ({ type: "mutation-webhook", cluster, registered: false }),
  },
} satisfies Record<string, Action>;

export type MutationAction = keyof typeof mutationActions;

export function isMutationAction(text: string): text is MutationAction {
  return Object.hasOwn(mutationActions, text);
}
