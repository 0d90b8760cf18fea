"use client";

import type { ReactNode } from "react";
import { Doorway } from "@/components/shell/doorway";
import { Button } from "@/components/ui/button";

export default function ErrorPage({ retry }: { retry: () => void }): ReactNode {
  return (
    <Doorway title="This page could not be shown" lead="If it happens again, ask an operator to read the server's log.">
      <Button variant="primary" size="large" onClick={() => retry()}>
        Try again
      </Button>
    </Doorway>
  );
}
