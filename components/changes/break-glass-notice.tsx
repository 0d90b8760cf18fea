import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { ChangeView } from "@/lib/wire/changes";

export function BreakGlassNotice({ change }: { change: ChangeView }): ReactNode {
  if (!change.breakGlass) return null;
  const { by, reason, at, reviewed } = change.breakGlass;
  return (
    <Notice tone={reviewed ? "neutral" : "bad"} title={`${by.name} broke the glass`}>
      {reason !== change.reason && <p className="prose-text line-clamp-6">{reason}</p>}
      <p>
        It was set to run without waiting, <Time at={at} />.{" "}
        {reviewed
          ? "A second person has reviewed it since."
          : "It stays in the inbox until a second person has reviewed it."}
      </p>
    </Notice>
  );
}
