import { useState, type ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { Overtaken } from "@/components/requests/overtaken";
import { RequestSheet } from "@/components/requests/request-sheet";
import { useRequest } from "@/components/requests/use-request";
import { stackIdOf } from "@/lib/intents/stack";
import type { StackView } from "@/lib/wire/stacks";
import { useAddedNamespaces } from "./add-namespace";
import { ApplyOptions, useApplyOptions } from "./apply-options";
import { RevisionSelect, useRevisionChoice } from "./revision-select";
import { StackFields } from "./stack-fields";
import { useExistingStack } from "./use-existing-stack";
import { useStackDraft } from "./use-stack-draft";

export function Promote({ stack, clusters }: { stack: StackView; clusters: string[] }): ReactNode {
  // Fixed when the page opens, so that someone else's new revision does not move the choice.
  const [newest] = useState(stack.revision);
  const choice = useRevisionChoice(stack, "revision", newest);
  const { draft, id, showAllErrors } = useStackDraft({ cluster: stack.cluster, stack: stack.stack });
  const [options, setOptions] = useApplyOptions();
  const { addNamespaces, actions } = useAddedNamespaces(draft.cluster, id?.namespace);
  // The preview is of the target as it is now. A replan tells of any revision after that, or of a stack made since.
  const existing = useExistingStack(id);
  const origin = existing === null ? { create: true } : { basedOn: existing?.revision };
  const checking = id && existing === undefined ? "Checking whether the stack exists…" : undefined;
  const isItself = id !== undefined && stackPath(id) === stackPath(stack);
  const revision = { number: choice.number, of: stackIdOf(stack) };
  const request = useRequest(
    id && !isItself ? { type: "stack-apply", ...id, revision, ...origin, addNamespaces, ...options } : undefined,
    {
      onTry: showAllErrors,
      hindrance: isItself ? "Choose another cluster, namespace or name." : checking,
    },
  );
  const head = "Applies a revision, with its Secrets, to the stack that you name here. This stack is left alone.";
  return (
    <RequestSheet cluster={draft.cluster} request={request} head={head} actions={actions}>
      {stack.revision > newest && choice.number < stack.revision && (
        <Overtaken
          title={`Revision ${stack.revision} was applied since you opened this page`}
          tone="neutral"
          action="Promote that one"
          onAct={() => choice.choose(String(stack.revision))}
        >
          You are promoting revision {choice.number}.
        </Overtaken>
      )}
      <RevisionSelect label="Revision" choice={choice} />
      <StackFields clusters={clusters} draft={draft} />
      <ApplyOptions value={options} onChange={setOptions} />
    </RequestSheet>
  );
}
