import { Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { starters } from "@/lib/mutation/starters";

type Texts = { rule: string; object: string };

function isOwnWork({ rule, object }: Texts): boolean {
  return !starters.some((starter) => starter.rule === rule && starter.sample === object);
}

/** `inUse`: it is the draft that is being tried. */
type Props = { texts: Texts; inUse: boolean; onChange: (texts: Texts) => void };

export function StarterBar({ texts, inUse, onChange }: Props): ReactNode {
  const [replaced, setReplaced] = useState<Texts>();
  return (
    <div role="group" aria-label="Starters" className="flex flex-wrap items-center gap-1.5">
      <span className="mr-1 text-xs text-muted">Start from</span>
      {starters.map(({ id, title, description, rule, sample }) => (
        <Button
          key={id}
          size="small"
          title={description}
          aria-pressed={inUse && rule === texts.rule}
          className="rounded-full px-2.5 aria-pressed:border-accent/40 aria-pressed:bg-accent-soft aria-pressed:text-accent"
          onClick={() => {
            if (isOwnWork(texts)) setReplaced(texts);
            onChange({ rule, object: sample });
          }}
        >
          {title}
        </Button>
      ))}
      {replaced && !isOwnWork(texts) && (
        <Button variant="quiet" size="small" onClick={() => onChange(replaced)}>
          <Undo2 className="size-3.5" /> Bring back my text
        </Button>
      )}
    </div>
  );
}
