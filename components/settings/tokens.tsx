import { useQueryClient } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { revokeToken } from "@/app/actions/accounts";
import { tokensKey, useTokens } from "@/components/api/accounts";
import { valueOf } from "@/components/api/request";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { ConfirmButton } from "@/components/ui/confirm-button";
import { Empty, Loaded } from "@/components/ui/states";
import { Cell, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { TokenDialog } from "./token-dialog";

const headings = [
  { label: "Name" },
  { label: "Starts with", wide: true },
  { label: "Created", wide: true },
  { label: "Last used", wide: true },
  { label: "Expires" },
  { label: "Actions", silent: true },
];

export function Tokens(): ReactNode {
  const client = useQueryClient();
  const tokens = useTokens();
  const [creating, setCreating] = useState(false);
  const refresh = (): Promise<void> => client.invalidateQueries({ queryKey: tokensKey });

  return (
    <Section
      title="Your API tokens"
      lead="A token lets a script act as you, with your grants."
      aside={
        <Button variant="primary" onClick={() => setCreating(true)}>
          <Plus /> New token
        </Button>
      }
    >
      <Loaded query={tokens} what="your tokens" rows={2}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={KeyRound} title="You have no tokens">
              Create one to call the API from a script or a pipeline.
            </Empty>
          ) : (
            <Table label="API tokens" headings={headings}>
              {items.map(({ id, name, start, createdAt, lastUsedAt, expiresAt }) => (
                <tr key={id}>
                  <Cell className="font-medium">{name}</Cell>
                  <Cell wide className="font-mono text-xs text-muted">
                    {start}…
                  </Cell>
                  <Cell wide className="text-muted">
                    <Time at={createdAt} />
                  </Cell>
                  <Cell wide className="text-muted">
                    {lastUsedAt ? <Time at={lastUsedAt} /> : "Never"}
                  </Cell>
                  <Cell className="text-muted">{expiresAt ? <Time at={expiresAt} /> : "Never"}</Cell>
                  <Cell className="text-right">
                    <ConfirmButton
                      label="Revoke"
                      subject={name}
                      consequence="Whatever uses this token stops working at once."
                      onConfirm={() => valueOf(revokeToken({ id })).then(refresh)}
                    />
                  </Cell>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      {creating && <TokenDialog onCreated={refresh} onClose={() => setCreating(false)} />}
    </Section>
  );
}
