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

const purposes = {
  password: "Joins with a password",
  sso: "Joins with single sign-on",
  reset: "Chooses a new password",
};

type Props = { invitations: InvitationView[]; onRevoked: () => Promise<void> };

export function Invitations({ invitations, onRevoked }: Props): ReactNode {
  return (
    <Section title="Open invitations and resets">
      <Table label="Open invitations and resets" headings={headings}>
        {invitations.map(({ id, email, purpose, groups, expiresAt }) => (
          <tr key={id}>
            <Cell>
              <p className="font-medium">{email}</p>
              <p className="text-xs text-muted">{purposes[purpose]}</p>
            </Cell>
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
                consequence="It can no longer be used."
                onConfirm={() => valueOf(revokeInvitation({ id })).then(onRevoked)}
              />
            </Cell>
          </tr>
        ))}
      </Table>
    </Section>
  );
}
