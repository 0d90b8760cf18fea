import type { ReactNode } from "react";
import { StateBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import type { MutationsView } from "@/lib/wire/mutations";
import { mutationsPath } from "./paths";
import { webhookState } from "./webhook-state";
import type { Access } from "./with-cluster";

type Props = { access: Access; webhook: MutationsView["webhook"] };

export function WebhookCard({ access: { cluster, mayRequest }, webhook }: Props): ReactNode {
  const { meaning, ...look } = webhookState(webhook);
  const { ready, registered, upToDate, error } = webhook;
  return (
    <Section title="Admission webhook" lead="Applies the same rules to writes that bypass Countersign.">
      <Card className="flex flex-wrap items-center gap-x-3 gap-y-2 px-3.5 py-3">
        <StateBadge look={look} />
        <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
          <p>{meaning}</p>
          {error && <p className="text-bad">{error}</p>}
        </div>
        {mayRequest && ready && !upToDate && (
          <ButtonLink size="small" variant="primary" href={mutationsPath(cluster, "register")}>
            {registered ? "Register again" : "Register"}
          </ButtonLink>
        )}
        {mayRequest && registered && (
          <ButtonLink size="small" href={mutationsPath(cluster, "unregister")}>
            Unregister
          </ButtonLink>
        )}
      </Card>
    </Section>
  );
}
