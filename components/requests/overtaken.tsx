import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";

type Props = { title: string; tone?: "neutral" | "warn"; action: string; onAct?: () => void; children: ReactNode };

/** Someone else has changed what a form was loaded from. */
export function Overtaken({ title, tone = "warn", action, onAct, children }: Props): ReactNode {
  const button = onAct && (
    <Button size="small" onClick={onAct}>
      {action}
    </Button>
  );
  return (
    <Notice tone={tone} title={title} action={button}>
      {children}
    </Notice>
  );
}

/** `conflictIn` names the text of which both changed the same lines. */
export function OvertakenText({
  title,
  conflictIn,
  onMerge,
}: {
  title: string;
  conflictIn: string | undefined;
  onMerge: () => void;
}): ReactNode {
  return conflictIn ? (
    <Overtaken title={title} action="Show both versions" onAct={onMerge}>
      You both changed the same lines of {conflictIn}. Put both versions in your text, and keep what is right.
    </Overtaken>
  ) : (
    <Overtaken title={title} tone="neutral" action="Bring it into my text" onAct={onMerge}>
      Its changes stay. Your request carries only what you changed.
    </Overtaken>
  );
}
