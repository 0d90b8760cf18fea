"use client";

import { FileCode } from "lucide-react";
import Link from "next/link";
import { useState, type ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { numberedLines, YamlLine } from "@/components/diff/yaml-line";
import { IfRequester } from "@/components/requests/if-requester";
import { PreviewPane } from "@/components/requests/preview-pane";
import type { Values } from "@/components/requests/request-form";
import { SubmitFields } from "@/components/requests/submit-fields";
import { useRequest } from "@/components/requests/use-request";
import { Card, Section } from "@/components/ui/card";
import { count } from "@/components/ui/count";
import { Choice } from "@/components/ui/inputs";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Empty } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { stackName } from "@/lib/intents/stack";
import { printManifests } from "@/lib/manifests/print";
import { ServiceFields } from "./service-fields";
import { serviceObjects } from "./service-objects";
import { useExistingStack } from "./use-existing-stack";
import { useServiceDraft } from "./use-service-draft";

export function NewServiceScreen(): ReactNode {
  const place = useUrlState().pick("cluster", "namespace");
  return (
    <Page title="New service">
      <IfRequester>
        {(clusters, cluster) => <ServiceForm clusters={clusters} start={{ cluster, ...place }} />}
      </IfRequester>
    </Page>
  );
}

function ServiceForm({ clusters, start }: { clusters: string[]; start: Values }): ReactNode {
  const { id, service, showAllErrors, ...fields } = useServiceDraft(start);
  const manifests = service && printManifests(serviceObjects(service));
  const existing = useExistingStack(id);
  // Consent is to one stack, and does not pass to the next name that is typed.
  const [consentedTo, setConsentedTo] = useState("");
  const consented = existing ? consentedTo === stackPath(existing) : false;
  const checking = id && existing === undefined ? "Checking whether the name is free…" : undefined;
  const request = useRequest(id && manifests ? { type: "stack-apply", ...id, manifests } : undefined, {
    onTry: showAllErrors,
    hindrance: existing && !consented ? "Choose another name, or agree to overwrite the stack." : checking,
  });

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
      <ServiceFields clusters={clusters} {...fields} underName={warning} />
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
        <PreviewPane cluster={fields.draft.cluster} preview={request.preview}>
          <Empty icon={FileCode} title="The YAML and the plan appear here">
            Give a namespace, a name and an image, and fix any field in red.
          </Empty>
        </PreviewPane>
      </div>
      <SubmitFields request={request} />
    </form>
  );
}
