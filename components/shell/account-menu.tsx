import { useMutation } from "@tanstack/react-query";
import { ChevronsUpDown, Keyboard, LogOut } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { callAuth } from "@/components/api/accounts";
import { Avatar } from "@/components/ui/avatar";
import { useMe } from "./me";

const item = "flex h-8 cursor-pointer items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-hover";

export function AccountMenu({ onShowShortcuts }: { onShowShortcuts: () => void }): ReactNode {
  const me = useMe();
  const signOut = useMutation({
    mutationFn: () => callAuth("sign-out", {}),
    onSuccess: () => location.replace("/sign-in"),
  });
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        aria-label={`Account: ${me.name}`}
        className="flex items-center gap-2 rounded-md p-1.5 text-left hover:bg-hover"
      >
        <Avatar name={me.name} />
        <span className="min-w-0 flex-1 truncate font-medium max-md:hidden">{me.name}</span>
        <ChevronsUpDown className="text-muted max-md:hidden" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Content
        sideOffset={4}
        collisionPadding={8}
        className="z-30 w-56 rounded-lg border bg-raised p-1 shadow-lg"
      >
        <DropdownMenu.Label className="truncate px-2 py-1.5 text-xs text-muted">{me.email}</DropdownMenu.Label>
        <DropdownMenu.Item className={item} onSelect={onShowShortcuts}>
          <Keyboard className="text-muted" /> Keyboard shortcuts
        </DropdownMenu.Item>
        <DropdownMenu.Item
          className={item}
          onSelect={(event) => {
            // The menu stays open, to show a failure.
            event.preventDefault();
            signOut.mutate();
          }}
        >
          <LogOut className="text-muted" /> Sign out
        </DropdownMenu.Item>
        {signOut.error && (
          <DropdownMenu.Label className="px-2 py-1.5 text-xs text-bad">{signOut.error.message}</DropdownMenu.Label>
        )}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
