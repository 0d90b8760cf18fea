"use client";

import type { ReactNode } from "react";
import { Amending } from "@/components/requests/amending";
import { IfRequester } from "@/components/requests/if-requester";
import { IntentEditor } from "@/components/requests/intent-editor";
import { RequestEditor } from "@/components/requests/request-editor";
import { startOf } from "@/components/requests/use-draft";
import { SequenceEditor } from "@/components/sequences/builder";
import { stagesOf } from "@/components/sequences/draft";
import { FilledRevision } from "@/components/sequences/step-editor";
import { AmendStack } from "@/components/stacks/editor/edit-stack";
import { Page } from "@/components/ui/page";
import { filesIn } from "@/lib/intents/stack";
import type { ChangeView } from "@/lib/wire/changes";

function Form({ change: { id, intent }, clusters }: { change: ChangeView; clusters: string[] }): ReactNode {
  if (intent.type === "sequence") return <SequenceEditor clusters={clusters} start={stagesOf(intent)} />;
  if (intent.type === "stack-apply" && (filesIn(intent) ?? intent.source ?? intent.chart))
    return <AmendStack changeId={id} intent={intent} clusters={clusters} />;
  if (intent.type === "stack-apply" && intent.promote) return <FilledRevision intent={intent} clusters={clusters} />;
  const start = startOf(intent);
  return start ? <RequestEditor clusters={clusters} start={start} /> : <IntentEditor start={intent} />;
}

export function AmendScreen({ id }: { id: string }): ReactNode {
  return (
    <Page title="Edit and resubmit">
      <Amending id={id}>
        {(change) => <IfRequester>{(clusters) => <Form change={change} clusters={clusters} />}</IfRequester>}
      </Amending>
    </Page>
  );
}
