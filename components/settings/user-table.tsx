import type { ReactNode } from "react";
import { useMe } from "@/components/shell/me";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Button, ButtonLink } from "@/components/ui/button";
import { Cell, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { UserView } from "@/lib/wire/accounts";
import { GroupList } from "./groups";

const headings = [
  { label: "Account" },
  { label: "Groups", wide: true },
  { label: "Created", wide: true },
  { label: "Actions", silent: true },
];

type Props = { label: string; users: UserView[]; onEdit: (user: UserView) => void };

export function UserTable({ label, users, onEdit }: Props): ReactNode {
  const me = useMe();
  return (
    <Table label={label} headings={headings}>
      {users.map((user) => (
        <tr key={user.id}>
          <Cell>
            <div className="flex items-center gap-2.5">
              <Avatar name={user.name} />
              <div>
                <p className="flex flex-wrap items-center gap-x-2 gap-y-0.5 font-medium">
                  {user.name}
                  {user.id === me.id && <Badge>You</Badge>}
                  {user.sso && <Badge>Single sign-on</Badge>}
                  {user.disabled && <Badge tone="warn">Disabled</Badge>}
                </p>
                <p className="text-xs text-muted">{user.email}</p>
                <div className="mt-1 lg:hidden">
                  <Groups user={user} />
                </div>
              </div>
            </div>
          </Cell>
          <Cell wide>
            <Groups user={user} />
          </Cell>
          <Cell wide className="text-muted">
            <Time at={user.createdAt} />
          </Cell>
          <Cell>
            <div className="flex justify-end gap-1.5 max-sm:flex-col max-sm:items-end">
              <ButtonLink
                size="small"
                aria-label={`Tokens of ${user.email}`}
                href={`/settings?tab=tokens&user=${user.id}`}
                prefetch={false}
              >
                Tokens
              </ButtonLink>
              <Button size="small" aria-label={`Edit ${user.email}`} onClick={() => onEdit(user)}>
                Edit
              </Button>
            </div>
          </Cell>
        </tr>
      ))}
    </Table>
  );
}

const mostGroups = 8;

function Groups({ user: { groups, sso } }: { user: UserView }): ReactNode {
  const more = (sso?.groups.length ?? 0) - mostGroups;
  return (
    <>
      <GroupList groups={groups} />
      {sso && (
        <p className="text-xs/5 text-muted">
          From the provider, <Time at={sso.at} />: {sso.groups.slice(0, mostGroups).join(", ") || "none"}
          {more > 0 && ` and ${more} more`}
          {sso.lapsed && ". Lapsed until their next sign-in."}
        </p>
      )}
    </>
  );
}
