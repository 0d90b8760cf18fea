import { Replace } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import type { ChangeView } from "@/lib/wire/changes";

/** The links between a change and the proposals that it took the place of, or that took its place. */
export function Superseding({ change: { supersededBy, supersedes } }: { change: ChangeView }): ReactNode {
  const lines = [
    { words: "Supersedes", links: supersedes },
    { words: "Superseded by", links: supersededBy ? [supersededBy] : [] },
  ].filter(({ links }) => links.length > 0);
  return lines.map(({ words, links }) => (
    <p key={words} className="flex gap-1.5 text-muted">
      <Replace className="mt-0.5" />
      <span>
        {words}
        {links.map(({ id, number }, i) => (
          <Fragment key={id}>
            {i === 0 ? " " : ", "}
            <Link href={`/changes/${id}`} className="link">
              #{number}
            </Link>
          </Fragment>
        ))}
      </span>
    </p>
  ));
}
