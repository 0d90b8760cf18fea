"use client";

import type { ComponentType, ReactNode } from "react";
import { IfRequester } from "@/components/requests/if-requester";
import { Release } from "@/components/sequences/release";
import type { StackId } from "@/lib/intents/stack";
import type { StackView } from "@/lib/wire/stacks";
import { EditStack } from "./editor/edit-stack";
import { Promote } from "./promote";
import { stackActions, type StackAction } from "./stack-actions";
import { DeleteStack, Restore, Retire, RollBack } from "./stack-forms";
import { StackFrame } from "./stack-frame";

const forms: Record<StackAction, ComponentType<{ stack: StackView; clusters: string[] }>> = {
  edit: EditStack,
  restore: Restore,
  "roll-back": RollBack,
  promote: Promote,
  release: Release,
  delete: DeleteStack,
  retire: Retire,
};

export function StackRequest({ id, action }: { id: StackId; action: StackAction }): ReactNode {
  const Form = forms[action];
  return (
    <StackFrame id={id} verb={stackActions[action]}>
      {(stack) => <IfRequester>{(clusters) => <Form stack={stack} clusters={clusters} />}</IfRequester>}
    </StackFrame>
  );
}
