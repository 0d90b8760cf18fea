import { useState, type ReactNode } from "react";
import { RequestSheet } from "@/components/requests/request-sheet";
import { useRequest } from "@/components/requests/use-request";
import { count } from "@/components/ui/count";
import { Choice } from "@/components/ui/inputs";
import { LongList } from "@/components/ui/long-list";
import { useUrlState } from "@/components/ui/use-url-state";
import type { IntentOf } from "@/lib/intents/intent";
import { exceptName, stackIdOf } from "@/lib/intents/stack";
import { describeTarget } from "@/lib/kube/target";
import type { StackView } from "@/lib/wire/stacks";
import { useAddedNamespaces } from "./add-namespace";
import { ApplyOptions, optionWords, useApplyOptions } from "./apply-options";
import { RevisionSelect, useRevisionChoice } from "./revision-select";

export function Restore({ stack }: { stack: StackView }): ReactNode {
  const url = useUrlState();
  const drifted = stack.drift?.objects ?? [];
  const names = drifted.map(({ target }) => exceptName(target));
  // In the address, so that a reload does not put back what was unticked. No name holds a percent sign.
  const [unticked, setUnticked] = useState(() => url.get("except").split("%"));
  const except = stack.objects.map(exceptName).filter((name) => unticked.includes(name));
  function choose(name: string, restores: boolean): void {
    const next = restores ? except.filter((other) => other !== name) : [...except, name];
    setUnticked(next);
    url.set({ except: next.join("%") });
  }

  const [replace, setReplace] = useState(false);
  const { addNamespaces, actions } = useAddedNamespaces(stack.cluster, stack.namespace);
  const revision = { number: stack.revision };
  const request = useRequest(
    {
      type: "stack-apply",
      ...stackIdOf(stack),
      revision,
      restore: true,
      takeOver: true,
      replace: replace || undefined,
      addNamespaces,
      except: except.length > 0 ? except : undefined,
    },
    {
      hindrance:
        names.length > 0 && names.every((name) => except.includes(name)) ? "Tick an object to restore." : undefined,
    },
  );
  const head = `Applies revision ${stack.revision} again. Fields that others changed are taken back, and those that they added are removed. What controllers maintain stays.`;
  return (
    <RequestSheet cluster={stack.cluster} request={request} head={head} actions={actions}>
      {drifted.length > 0 && (
        <fieldset className="min-w-0">
          <legend className="font-medium">Objects to restore</legend>
          <p className="mb-1 text-xs text-muted">One that you untick is left as it is, and stays drifted.</p>
          <LongList label="Drifted objects" items={drifted} rowHeight={40}>
            {({ target, missing, fields }) => (
              <Choice
                type="checkbox"
                label={describeTarget(target)}
                hint={missing ? "Missing" : count(fields.length, "field differs", "fields differ")}
                checked={!except.includes(exceptName(target))}
                onChange={(event) => choose(exceptName(target), event.target.checked)}
              />
            )}
          </LongList>
        </fieldset>
      )}
      <Choice
        type="checkbox"
        {...optionWords.replace}
        checked={replace}
        onChange={(event) => setReplace(event.target.checked)}
      />
    </RequestSheet>
  );
}

export function RollBack({ stack, start }: { stack: StackView; start?: IntentOf<"stack-apply"> }): ReactNode {
  // Fixed when the page opens, so that someone else's new revision does not move the choice.
  const [{ revision: newest, deleted }] = useState(stack);
  const choice = useRevisionChoice(stack, "revision", start?.revision?.number ?? newest - 1);
  const [options, setOptions] = useApplyOptions(start);
  const { addNamespaces, actions } = useAddedNamespaces(stack.cluster, stack.namespace, start?.addNamespaces);
  const request = useRequest(
    {
      type: "stack-apply",
      ...stackIdOf(stack),
      revision: { number: choice.number },
      basedOn: deleted ? undefined : newest,
      addNamespaces,
      ...options,
    },
    { version: stack.revision },
  );
  const head = "Applies an earlier revision, with the values that its Secrets had. The result is a new revision.";
  return (
    <RequestSheet cluster={stack.cluster} request={request} head={head} actions={actions}>
      <RevisionSelect label="Revision" choice={choice} />
      <ApplyOptions value={options} onChange={setOptions} />
    </RequestSheet>
  );
}

export function DeleteStack({ stack }: { stack: StackView }): ReactNode {
  const request = useRequest({ type: "stack-delete", ...stackIdOf(stack) });
  const head = "Deletes the objects that the stack still owns. Its revisions are kept.";
  return <RequestSheet cluster={stack.cluster} request={request} head={head} />;
}

export function Retire({ stack }: { stack: StackView }): ReactNode {
  const request = useRequest({ type: "helm-retire", ...stackIdOf(stack) });
  const head =
    "Deletes the Secrets in which Helm keeps the release's history, so that Helm no longer knows it. The stack's objects stay as they are.";
  return <RequestSheet cluster={stack.cluster} request={request} head={head} />;
}
