"use client";

import { useState, type ComponentType, type ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { RequestSheet } from "@/components/requests/request-sheet";
import { useRequest } from "@/components/requests/use-request";
import { stackIdOf, type StackId } from "@/lib/intents/stack";
import type { StackView } from "@/lib/wire/stacks";
import { ApplyOptions, defaultOptions } from "./apply-options";
import { EditStack } from "./editor/edit-stack";
import { Promote } from "./promote";
import { RevisionSelect, useRevisionChoice } from "./revision-select";
import { stackActions, type StackAction } from "./stack-actions";
import { StackFrame } from "./stack-frame";

const forms: Record<StackAction, ComponentType<{ stack: StackView; clusters: string[] }>> = {
  edit: EditStack,
  restore: Restore,
  "roll-back": RollBack,
  promote: Promote,
  delete: Delete,
};

export function StackRequest({ id, action }: { id: StackId; action: StackAction }): ReactNode {
  const Form = forms[action];
  return (
    <StackFrame id={id} verb={stackActions[action]}>
      {(stack) => <IfRequester>{(clusters) => <Form stack={stack} clusters={clusters} />}</IfRequester>}
    </StackFrame>
  );
}

function Restore({ stack }: { stack: StackView }): ReactNode {
  const revision = { number: stack.revision };
  const request = useRequest({ type: "stack-apply", ...stackIdOf(stack), revision, restore: true, takeOver: true });
  const head = `Applies revision ${stack.revision} again. Fields that others changed are taken back, and those that they added are removed.`;
  return <RequestSheet cluster={stack.cluster} request={request} head={head} />;
}

function RollBack({ stack }: { stack: StackView }): ReactNode {
  // Fixed when the page opens, so that someone else's new revision does not move the choice.
  const [previous] = useState(stack.revision - 1);
  const choice = useRevisionChoice(stack, "revision", previous);
  const [options, setOptions] = useState(defaultOptions);
  const request = useRequest({
    type: "stack-apply",
    ...stackIdOf(stack),
    revision: { number: choice.number },
    ...options,
  });
  const head = "Applies an earlier revision, with the values that its Secrets had. The result is a new revision.";
  return (
    <RequestSheet cluster={stack.cluster} request={request} head={head}>
      <RevisionSelect label="Revision" choice={choice} />
      <ApplyOptions value={options} onChange={setOptions} />
    </RequestSheet>
  );
}

function Delete({ stack }: { stack: StackView }): ReactNode {
  const request = useRequest({ type: "stack-delete", ...stackIdOf(stack) });
  const head = "Deletes the objects that the stack still owns. Its revisions are kept.";
  return <RequestSheet cluster={stack.cluster} request={request} head={head} />;
}
