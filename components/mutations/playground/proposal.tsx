import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { useMutations } from "@/components/api/mutations";
import { mutationsPath } from "@/components/mutations/paths";
import { RequestSheet } from "@/components/requests/request-sheet";
import type { Request } from "@/components/requests/use-request";
import { Button, ButtonLink } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";

/** `opened` is the name of the rule that the editor began with. */
type Props = { cluster: string; request: Request; name: string | undefined; opened: string | undefined };

export function Proposal({ cluster, request, name, opened }: Props): ReactNode {
  const { data } = useMutations(cluster);
  const exists = (wanted: string | undefined): boolean => data?.rules.some((rule) => rule.name === wanted) ?? false;
  const renamed = name !== undefined && name !== opened;
  const head = (
    <div className="space-y-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <Button autoFocus onClick={() => history.back()}>
          <ArrowLeft /> Back to the editor
        </Button>
        <p className="text-muted">
          Once an admin approves, the rule applies to stacks and edits, and to what the webhook is sent.
        </p>
      </div>
      {data?.installed === false && (
        <Notice
          tone="warn"
          title="The CRD has to be installed first"
          action={
            <ButtonLink size="small" target="_blank" href={mutationsPath(cluster, "install")}>
              Request it in a new tab
            </ButtonLink>
          }
        >
          Your draft stays here. Propose it again once that change has run.
        </Notice>
      )}
      {renamed && exists(name) && (
        <Notice tone="warn">There is already a rule named {name}. This replaces it, unless you change the name.</Notice>
      )}
      {renamed && exists(opened) && (
        <Notice tone="neutral">The name has changed, so the rule {opened} stays as it is, until you delete it.</Notice>
      )}
    </div>
  );
  return <RequestSheet cluster={cluster} request={request} head={head} />;
}
