import type { ReactNode } from "react";
import { revokeInvitation } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Section } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { Cell, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { InvitationView } from "@/lib/wire/accounts";
import { GroupList } from "./groups";

const headings = [
  { label: "Email" },
  { label: "Groups" },
  { label: "Expires", wide: true },
  { label: "Actions", silent: true },
];

type Props = { invitations: InvitationView[]; onRevoked: () => Promise<void> };

export function Invitations({ invitations, onRevoked }: Props): ReactNode {
  return (
    <Section title="Open invitations">
      <Table label="Open invitations" headings={headings}>
        {invitations.map(({ id, email, groups, expiresAt }) => (
          <tr key={id}>
            <Cell className="font-medium">{email}</Cell>
            <Cell>
              <GroupList groups={groups} />
            </Cell>
            <Cell wide className="text-muted">
              <Time at={expiresAt} />
            </Cell>
            <Cell className="text-right">
              <ConfirmButton
                label="Revoke"
                subject={email}
                consequence="The invitation's link stops working."
                onConfirm={() => valueOf(revokeInvitation({ id })).then(onRevoked)}
              />
            </Cell>
          </tr>
        ))}
      </Table>
    </Section>
  );
}
