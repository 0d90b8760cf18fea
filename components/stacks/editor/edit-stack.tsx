import Link from "next/link";
import { useMemo, useState, type ReactNode } from "react";
import { useRevisionToEdit } from "@/components/api/stacks";
import { servicePath, serviceValuesIn } from "@/components/new-service/service-values";
import { useExistingStack } from "@/components/stacks/use-existing-stack";
import { Loaded, Loading } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { IntentOf } from "@/lib/intents/intent";
import { filesIn, stackIdOf } from "@/lib/intents/stack";
import { mask } from "@/lib/kube/masking";
import type { ManifestFile } from "@/lib/kube/manifest";
import { masksAsText } from "@/lib/manifests/secrets";
import type { StackView } from "@/lib/wire/stacks";
import { StackEditor } from "./stack-editor";

const holdsMasks = (files: ManifestFile[]): boolean => files.some(({ content }) => content.includes(mask));
const shownMask = <code className="text-xs text-ink">{mask}</code>;

export function EditStack({ stack }: { stack: StackView }): ReactNode {
  // Fixed when the page opens, so that someone else's new revision does not replace what has been typed.
  const [{ revision, deleted }] = useState(stack);
  const basedOn = deleted ? undefined : revision;
  if (revision > 0) return <EditRevision stack={stack} number={revision} basedOn={basedOn} />;
  return <StackEditor stack={stack} start={stackIdOf(stack)} startEdit={{ files: [], basedOn }} />;
}

function EditRevision({ stack, number, basedOn }: { stack: StackView; number: number; basedOn?: number }): ReactNode {
  const { version } = useUrlState().pick("version");
  return (
    <Loaded query={useRevisionToEdit(stack, number)} what="the manifests">
      {({ files, source, chart }) =>
        chart ? (
          <StackEditor
            stack={stack}
            start={stackIdOf(stack)}
            startEdit={{ files, basedOn }}
            startChart={{ ...chart, version: version ?? chart.version }}
          />
        ) : (
          <>
            <p className="text-muted empty:hidden">
              {holdsMasks(files) && (
                <>
                  A Secret&apos;s values are shown as {shownMask}. Leave one as it is to keep its value, or type over it
                  to change it.{" "}
                </>
              )}
              <ServiceLink files={files} href={servicePath(stackIdOf(stack))} />
            </p>
            <StackEditor
              stack={stack}
              start={{ ...stackIdOf(stack), ...(source && { git: source.git, ref: source.ref, path: source.path }) }}
              startEdit={{ files, basedOn }}
            />
          </>
        )
      }
    </Loaded>
  );
}

type AmendProps = { changeId?: string; intent: IntentOf<"stack-apply">; clusters: string[] };

/** Starts from what a change or a step asks for: its text, its Git source or its chart. */
export function AmendStack({ changeId, intent, clusters }: AmendProps): ReactNode {
  const { chart, source, values = "", basedOn, regenerate, addNamespaces, create } = intent;
  const { prune = true, takeOver = false, replace = false } = intent;
  const existing = useExistingStack(create ? undefined : stackIdOf(intent));
  const files = useMemo(() => masksAsText(filesIn(intent) ?? []), [intent]);
  if (!create && existing === undefined) return <Loading what="the stack" />;
  return (
    <>
      <p className="text-muted empty:hidden">
        {changeId && <ServiceLink files={files} href={servicePath({ change: changeId })} />}
      </p>
      <StackEditor
        stack={existing ?? undefined}
        clusters={existing ? undefined : clusters}
        start={{ ...stackIdOf(intent), ...source }}
        startEdit={{ files, basedOn }}
        startChart={chart && { source: chart, values, regenerate }}
        startOptions={{ prune, takeOver, replace }}
        startNamespaces={addNamespaces}
      />
    </>
  );
}

function ServiceLink({ files, href }: { files: ManifestFile[]; href: string }): ReactNode {
  const fits = useMemo(() => serviceValuesIn(files) !== undefined, [files]);
  return (
    fits && (
      <Link href={href} className="link">
        Open it in the service form
      </Link>
    )
  );
}
