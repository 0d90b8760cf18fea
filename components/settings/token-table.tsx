import type { ReactNode } from "react";
import { revokeToken } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { Cell, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { TokenView } from "@/lib/wire/accounts";

const headings = [
  { label: "Name" },
  { label: "Starts with", wide: true },
  { label: "Created", wide: true },
  { label: "Last used", wide: true },
  { label: "Expires" },
  { label: "Actions", silent: true },
];

export function TokenTable({ tokens, onRevoked }: { tokens: TokenView[]; onRevoked: () => Promise<void> }): ReactNode {
  return (
    <Table label="API tokens" headings={headings}>
      {tokens.map(({ id, name, madeBy, start, createdAt, lastUsedAt, expiresAt }) => (
        <tr key={id}>
          <Cell>
            <p className="font-medium">{name}</p>
            {madeBy && <p className="text-xs text-muted">Made by {madeBy.name}</p>}
          </Cell>
          <Cell wide className="font-mono text-xs text-muted">
            {start}…
          </Cell>
          <Cell wide className="text-muted">
            <Time at={createdAt} />
          </Cell>
          <Cell wide className="text-muted">
            {lastUsedAt ? <Time at={lastUsedAt} /> : "Never"}
          </Cell>
          <Cell className="text-muted">
            <Time at={expiresAt} />
          </Cell>
          <Cell className="text-right">
            <ConfirmButton
              label="Revoke"
              subject={name}
              consequence="Whatever uses this token stops working at once."
              onConfirm={() => valueOf(revokeToken({ id })).then(onRevoked)}
            />
          </Cell>
        </tr>
      ))}
    </Table>
  );
}
