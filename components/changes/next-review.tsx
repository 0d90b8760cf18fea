import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useChanges } from "@/components/api/changes";
import { KeyHints } from "@/components/ui/key-hints";
import { useShortcuts } from "@/components/ui/use-shortcuts";

/** The change below this one in "Needs my review", and after the last the first. */
export function NextReview({ after, shortcut }: { after: number; shortcut?: boolean }): ReactNode {
  const router = useRouter();
  const { data: waiting = [] } = useChanges({ view: "review" });
  const next = waiting.find(({ number }) => number < after) ?? waiting.find(({ number }) => number !== after);
  useShortcuts(shortcut ? { n: () => next && router.push(`/changes/${next.id}`) } : {});
  if (!next) return null;
  return (
    <p className="ml-auto flex items-center gap-2 text-xs">
      <Link href={`/changes/${next.id}`} prefetch={false} title={next.title} className="tap link">
        Next to review
      </Link>
      {shortcut && <KeyHints hints={[["n"]]} />}
    </p>
  );
}
