import { useQueryClient } from "@tanstack/react-query";
import { Bot, Plus, UserPlus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { directoryKey, useDirectory } from "@/components/api/accounts";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Empty, Loaded } from "@/components/ui/states";
import type { UserView } from "@/lib/wire/accounts";
import { Invitations } from "./invitations";
import { InviteDialog } from "./invite-dialog";
import { ServiceAccountDialog } from "./service-account-dialog";
import { StrandedNotice } from "./stranded";
import { UserDialog } from "./user-dialog";
import { UserTable } from "./user-table";

export function Users(): ReactNode {
  const client = useQueryClient();
  const directory = useDirectory();
  const [adding, setAdding] = useState<"user" | "service">();
  const [editing, setEditing] = useState<UserView>();
  const refresh = (): Promise<void> => client.invalidateQueries({ queryKey: directoryKey });
  const close = (): void => setAdding(undefined);

  return (
    <Loaded query={directory} what="the users">
      {({ users, invitations, groups, methods }) => (
        <>
          <StrandedNotice />
          <Section
            title="Users"
            lead={
              methods.sso
                ? "People who are invited, or whom a grant names, get an account when they first sign in."
                : "There is no open sign-up. People join through a one-time link."
            }
            aside={
              <Button variant="primary" onClick={() => setAdding("user")}>
                <UserPlus /> Invite a user
              </Button>
            }
          >
            <UserTable label="Users" users={users.filter(({ isService }) => !isService)} onEdit={setEditing} />
          </Section>
          {invitations.length > 0 && <Invitations invitations={invitations} onRevoked={refresh} />}
          <Section
            title="Service accounts"
            lead="They request changes on a person's behalf, and never approve."
            aside={
              <Button onClick={() => setAdding("service")}>
                <Plus /> New service account
              </Button>
            }
          >
            {users.some(({ isService }) => isService) ? (
              <UserTable
                label="Service accounts"
                users={users.filter(({ isService }) => isService)}
                onEdit={setEditing}
              />
            ) : (
              <Empty icon={Bot} title="There are no service accounts">
                Create one for a pipeline or an agent, then give it a token.
              </Empty>
            )}
          </Section>
          {adding === "user" && <InviteDialog groups={groups} methods={methods} onInvited={refresh} onClose={close} />}
          {adding === "service" && <ServiceAccountDialog groups={groups} onCreated={refresh} onClose={close} />}
          {editing && (
            <UserDialog
              user={editing}
              groups={groups}
              passwords={methods.passwords}
              onSaved={refresh}
              onClose={() => setEditing(undefined)}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
