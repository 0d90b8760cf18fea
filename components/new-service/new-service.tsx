"use client";

import { FileCode } from "lucide-react";
import Link from "next/link";
import { useState, type ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { numberedLines, YamlLine } from "@/components/diff/yaml-line";
import { IfRequester } from "@/components/requests/if-requester";
import { PreviewPane } from "@/components/requests/preview-pane";
import { MaybeAmending } from "@/components/requests/amending";
import type { Values } from "@/components/requests/request-form";
import { SubmitFields } from "@/components/requests/submit-fields";
import { useRequest } from "@/components/requests/use-request";
import { AddNamespace } from "@/components/stacks/add-namespace";
import { ApplyOptions, useApplyOptions } from "@/components/stacks/apply-options";
import { useExistingStack } from "@/components/stacks/use-existing-stack";
import { Card, Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Choice } from "@/components/ui/inputs";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Empty } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { Intent } from "@/lib/intents/intent";
import { filesIn, stackIdSchema, stackName } from "@/lib/intents/stack";
import { FromManifests, FromStack, NewerService } from "./reopen-service";
import { ServiceFields } from "./service-fields";
import { serviceContents, serviceManifests } from "./service-values";
import { useServiceDraft } from "./use-service-draft";

export function NewServiceScreen(): ReactNode {
  const { stack, ...place } = useUrlState().pick("cluster", "namespace", "stack");
  const named = stackIdSchema.safeParse({ ...place, stack }).data;
  function screen(clusters: string[], cluster: string, intent: Intent | undefined): ReactNode {
    const form = (start: Values): ReactNode => <ServiceForm clusters={clusters} start={start} />;
    if (intent?.type === "stack-apply")
      return (
        <FromManifests id={intent} files={filesIn(intent) ?? []} basedOn={intent.basedOn}>
          {(start) =>
            form(
              intent.addNamespaces
                ? { ...start, addNamespace: intent.addNamespaces[0], addedIn: intent.cluster }
                : start,
            )
          }
        </FromManifests>
      );
    return named ? <FromStack id={named}>{form}</FromStack> : form({ cluster, ...place });
  }
  return (
    <Page title={named ? `Edit the service ${stackName(named)}` : "New service"}>
      <IfRequester>
        {(clusters, cluster) => <MaybeAmending>{(change) => screen(clusters, cluster, change?.intent)}</MaybeAmending>}
      </IfRequester>
    </Page>
  );
}

function ServiceForm({ clusters, start }: { clusters: string[]; start: Values }): ReactNode {
  const { id, service, setMany, showAllErrors, ...fields } = useServiceDraft(start);
  const { cluster, values } = fields.draft;
  const [options, setOptions] = useApplyOptions();
  const found = useExistingStack(id);
  // In another place or under another name, a service that was reopened is a new one.
  const isReopened = id?.cluster === start.cluster && id?.namespace === start.namespace && id?.stack === start.stack;
  // Elsewhere the Namespace may exist, and a copy of a service must not claim its original's.
  const addsNamespace = values.addNamespace === id?.namespace && (isReopened || values.addedIn === cluster);
  const manifests = service && serviceManifests(service);
  const basedOn = isReopened && values.basedOn ? Number(values.basedOn) : undefined;
  const isHeld = basedOn !== undefined && !values.addedIn;
  const contents =
    manifests && serviceContents(manifests, id && addsNamespace ? { name: id.namespace, isHeld } : undefined);
  const existing = basedOn === undefined ? found : null;
  // Consent is to one stack, and does not pass to the next name that is typed.
  const [consentedTo, setConsentedTo] = useState("");
  const consented = existing ? consentedTo === stackPath(existing) : false;
  const checking = id && existing === undefined ? "Checking whether the name is free…" : undefined;
  const origin = basedOn === undefined && found === null ? { create: true as const } : { basedOn };
  const request = useRequest(
    id && contents ? { type: "stack-apply", ...id, ...contents, ...origin, ...options } : undefined,
    {
      version: found?.revision,
      onTry: showAllErrors,
      hindrance: existing && !consented ? "Choose another name, or agree to overwrite the stack." : checking,
    },
  );

  const newer = basedOn !== undefined && found !== undefined && (
    <NewerService stack={found} basedOn={basedOn} service={service} onChange={setMany} />
  );
  const warning = existing && (
    <Notice tone="warn" title={`The stack ${stackName(existing)} exists`}>
      <p>
        This form would take the place of its {count(existing.objectCount, "object")}, and delete those that it does not
        make. To keep them,{" "}
        <Link href={stackPath(existing, "/edit")} className="link">
          edit the stack
        </Link>
        .
      </p>
      <Choice
        type="checkbox"
        label="Overwrite it"
        checked={consented}
        onChange={(event) => setConsentedTo(event.target.checked ? stackPath(existing) : "")}
      />
    </Notice>
  );
  return (
    <form
      noValidate
      onSubmit={request.onSubmit}
      className="grid gap-x-8 gap-y-4 lg:grid-cols-[26rem_minmax(0,1fr)] lg:grid-rows-[auto_1fr]"
    >
      <ServiceFields clusters={clusters} {...fields} underName={warning || newer} />
      <div className="min-w-0 space-y-5 lg:row-span-2">
        {manifests && (
          <Section title="YAML" aside={<p className="text-xs text-muted">Made from the form</p>}>
            <Card role="group" aria-label="Lines of the YAML" tabIndex={0} className="max-h-72 overflow-y-auto py-1.5">
              {numberedLines(manifests).map((line) => (
                <YamlLine key={line.number} line={line} />
              ))}
            </Card>
          </Section>
        )}
        <PreviewPane
          cluster={cluster}
          preview={request.preview}
          actions={(finding) => (
            <AddNamespace
              cluster={cluster}
              finding={finding}
              onAdd={(addNamespace) => setMany({ addNamespace, addedIn: cluster })}
            />
          )}
        >
          <Empty icon={FileCode} title="The YAML and the plan appear here">
            Give a namespace, a name and an image, and fix any field in red.
          </Empty>
        </PreviewPane>
      </div>
      <div className="min-w-0 space-y-4">
        <ApplyOptions value={options} onChange={setOptions} />
        <SubmitFields request={request} />
      </div>
    </form>
  );
}
