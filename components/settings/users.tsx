import { useQueryClient } from "@tanstack/react-query";
import { UserPlus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { directoryKey, useDirectory } from "@/components/api/accounts";
import { useMe } from "@/components/shell/me";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Loaded } from "@/components/ui/states";
import { Cell, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { UserView } from "@/lib/wire/accounts";
import { GroupList } from "./groups";
import { Invitations } from "./invitations";
import { InviteDialog } from "./invite-dialog";
import { UserDialog } from "./user-dialog";

const headings = [
  { label: "User" },
  { label: "Groups", wide: true },
  { label: "Joined", wide: true },
  { label: "Actions", silent: true },
];

export function Users(): ReactNode {
  const client = useQueryClient();
  const directory = useDirectory();
  const [inviting, setInviting] = useState(false);
  const [editing, setEditing] = useState<UserView>();
  const refresh = (): Promise<void> => client.invalidateQueries({ queryKey: directoryKey });

  return (
    <Loaded query={directory} what="the users">
      {({ users, invitations, groups }) => (
        <>
          <Section
            title="Users"
            lead="There is no open sign-up. People join through a one-time link."
            aside={
              <Button variant="primary" onClick={() => setInviting(true)}>
                <UserPlus /> Invite a user
              </Button>
            }
          >
            <Table label="Users" headings={headings}>
              {users.map((user) => (
                <UserRow key={user.id} user={user} onEdit={() => setEditing(user)} />
              ))}
            </Table>
          </Section>
          {invitations.length > 0 && <Invitations invitations={invitations} onRevoked={refresh} />}
          {inviting && <InviteDialog groups={groups} onInvited={refresh} onClose={() => setInviting(false)} />}
          {editing && (
            <UserDialog user={editing} groups={groups} onSaved={refresh} onClose={() => setEditing(undefined)} />
          )}
        </>
      )}
    </Loaded>
  );
}

function UserRow({ user, onEdit }: { user: UserView; onEdit: () => void }): ReactNode {
  const me = useMe();
  return (
    <tr>
      <Cell>
        <div className="flex items-center gap-2.5">
          <Avatar name={user.name} />
          <div>
            <p className="flex flex-wrap items-center gap-x-2 font-medium">
              {user.name}
              {user.id === me.id && <Badge>You</Badge>}
              {user.disabled && <Badge tone="warn">Disabled</Badge>}
            </p>
            <p className="text-xs text-muted">{user.email}</p>
            <div className="mt-1 lg:hidden">
              <GroupList groups={user.groups} />
            </div>
          </div>
        </div>
      </Cell>
      <Cell wide>
        <GroupList groups={user.groups} />
      </Cell>
      <Cell wide className="text-muted">
        <Time at={user.createdAt} />
      </Cell>
      <Cell className="text-right">
        <Button size="small" aria-label={`Edit ${user.email}`} onClick={onEdit}>
          Edit
        </Button>
      </Cell>
    </tr>
  );
}
