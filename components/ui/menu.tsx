import { DropdownMenu } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";

/** `trigger` is the button that opens it. */
export function Menu({ trigger, children }: { trigger: ReactNode; children: ReactNode }): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Content
        align="end"
        sideOffset={4}
        collisionPadding={8}
        className="z-30 w-48 rounded-lg border bg-raised p-1 shadow-lg"
      >
        {children}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}

export function MenuItem(props: ComponentProps<typeof DropdownMenu.Item>): ReactNode {
  return (
    <DropdownMenu.Item
      {...props}
      className="flex h-9 cursor-pointer items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-hover md:h-8"
    />
  );
}

export function MenuNote({ children }: { children: ReactNode }): ReactNode {
  return <DropdownMenu.Label className="px-2 py-1.5 text-xs text-muted wrap-anywhere">{children}</DropdownMenu.Label>;
}
