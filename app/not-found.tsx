import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Doorway } from "@/components/shell/doorway";
import { ButtonLink } from "@/components/ui/button";

export const metadata: Metadata = { title: "Not found" };

export default function NotFound(): ReactNode {
  return (
    <Doorway title="There is no such page" lead="Check the address, or start from the inbox.">
      <ButtonLink href="/" variant="primary" size="large">
        Go to the inbox
      </ButtonLink>
    </Doorway>
  );
}
