import { useQueryClient } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { tokensKey, useDirectory, useTokens } from "@/components/api/accounts";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Empty, Loaded } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { UserView } from "@/lib/wire/accounts";
import { TokenDialog } from "./token-dialog";
import { TokenTable } from "./token-table";

export function Tokens(): ReactNode {
  const me = useMe();
  const userId = useUrlState().get("user");
  return userId && userId !== me.id ? <TokensOfOther userId={userId} /> : <TokenList />;
}

function TokensOfOther({ userId }: { userId: string }): ReactNode {
  return (
    <Loaded query={useDirectory()} what="the user">
      {({ users }) => {
        const owner = users.find(({ id }) => id === userId);
        return owner ? <TokenList owner={owner} /> : <Notice tone="bad">There is no such user.</Notice>;
      }}
    </Loaded>
  );
}

function leadFor(owner: UserView | undefined): string {
  if (!owner) return "A token lets a script act as you, with your grants.";
  return owner.isService
    ? "You cannot approve what is requested with a token that you made."
    : "You can revoke them. People create their own.";
}

/** Without an owner, one's own. */
function TokenList({ owner }: { owner?: UserView }): ReactNode {
  const client = useQueryClient();
  const tokens = useTokens(owner?.id);
  const [creating, setCreating] = useState(false);
  const refresh = (): Promise<void> => client.invalidateQueries({ queryKey: tokensKey });
  const mayCreate = !owner || owner.isService;

  return (
    <Section
      title={owner ? `API tokens of ${owner.name}` : "Your API tokens"}
      lead={leadFor(owner)}
      aside={
        mayCreate && (
          <Button variant="primary" onClick={() => setCreating(true)}>
            <Plus /> New token
          </Button>
        )
      }
    >
      <Loaded query={tokens} what="the tokens" rows={2}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={KeyRound} title={owner ? `${owner.name} has no tokens` : "You have no tokens"}>
              {mayCreate ? "Create one to call the API from a script or a pipeline." : "There is nothing to revoke."}
            </Empty>
          ) : (
            <TokenTable tokens={items} onRevoked={refresh} />
          )
        }
      </Loaded>
      {creating && <TokenDialog serviceAccountId={owner?.id} onCreated={refresh} onClose={() => setCreating(false)} />}
    </Section>
  );
}
