import { useQuery } from "@tanstack/react-query";
import { useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { z } from "zod";
import { request } from "@/components/api/request";
import { useMe } from "@/components/shell/me";
import { Field } from "@/components/ui/field";
import { Textarea } from "@/components/ui/inputs";
import { requiredProseSchema } from "@/lib/intents/submission";
import type { ChangeView } from "@/lib/wire/changes";
import { mentionBegun } from "@/lib/workflow/mentions";
import type { Person } from "@/lib/workflow/person";

export const requiredComment = z.object({ comment: requiredProseSchema("A comment") });

/** One draft serves as a comment, as the note on an approval, and as the reason for a rejection. */
export type Draft = { draft: string; onDraftChange: (draft: string) => void };

const mostSuggested = 6;

/** Those of the change and of its discussion whose email, or a word of whose name, starts as typed. */
function useSuggestions({ id, timeline }: ChangeView, typed: string | undefined): Person[] {
  const me = useMe();
  const { data } = useQuery({
    queryKey: ["people", id],
    queryFn: ({ signal }) => request<{ items: Person[] }>(`/changes/${id}/people`, { signal }),
    enabled: typed !== undefined,
  });
  if (typed === undefined || !data) return [];
  const talking = timeline.flatMap(({ action, actor, details }) => [
    ...(actor && action === "change.commented" ? [actor] : []),
    ...(details.mentions ?? []),
  ]);
  const start = typed.toLowerCase();
  const fits = ({ name, email }: Person): boolean =>
    email !== start && [email, ...name.toLowerCase().split(" ")].some((word) => word.startsWith(start));
  const people = new Map([...talking, ...data.items].map((person) => [person.id, person]));
  return [...people.values()].filter((person) => person.id !== me.id && fits(person)).slice(0, mostSuggested);
}

type Props = Draft & { change: ChangeView; label: string; error?: string };

export function CommentField({ change, label, error, draft, onDraftChange }: Props): ReactNode {
  const listId = useId();
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const [dismissed, setDismissed] = useState(false);
  const [chosen, setChosen] = useState(0);
  const typed = dismissed ? undefined : mentionBegun(draft.slice(0, caret));
  const people = useSuggestions(change, typed);
  const active = people[chosen % people.length];

  function mention({ email }: Person): void {
    const before = `${draft.slice(0, caret - (typed ?? "").length)}${email} `;
    // The caret can be put after the mention only once the field holds it.
    flushSync(() => {
      onDraftChange(before + draft.slice(caret).replace(/^ /, ""));
      setCaret(before.length);
    });
    field.current?.focus();
    field.current?.setSelectionRange(before.length, before.length);
  }

  function onKey(event: KeyboardEvent): void {
    if (!active || event.ctrlKey || event.metaKey || event.shiftKey || event.nativeEvent.isComposing) return;
    if (event.key === "Enter" || event.key === "Tab") mention(active);
    else if (event.key === "ArrowDown") setChosen(chosen + 1);
    else if (event.key === "ArrowUp") setChosen(chosen + people.length - 1);
    else if (event.key === "Escape") setDismissed(true);
    else return;
    event.preventDefault();
  }

  return (
    <Field label={label} error={error} hint="Type @ to mention someone.">
      {(control) => (
        <>
          <Textarea
            {...control}
            ref={field}
            name="comment"
            value={draft}
            aria-autocomplete="list"
            aria-controls={active && listId}
            aria-activedescendant={active && `${listId}-${active.id}`}
            onKeyDownCapture={onKey}
            onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
            onChange={({ target }) => {
              onDraftChange(target.value);
              setCaret(target.selectionEnd);
              setDismissed(false);
              setChosen(0);
            }}
          />
          {active && (
            <ul
              id={listId}
              ref={reveal}
              role="listbox"
              aria-label="People to mention"
              className="max-w-md rounded-lg border bg-raised p-1"
            >
              {people.map((person) => (
                <li
                  key={person.id}
                  id={`${listId}-${person.id}`}
                  role="option"
                  aria-selected={person === active}
                  onClick={() => mention(person)}
                  className="flex cursor-pointer flex-wrap items-baseline justify-between gap-x-3 rounded-md px-2 py-1.5 wrap-anywhere hover:bg-hover aria-selected:bg-hover"
                >
                  {person.name} <span className="text-xs text-muted">{person.email}</span>
                </li>
              ))}
            </ul>
          )}
        </>
      )}
    </Field>
  );
}

/** The field is at the foot of the page, and the list arrives after the keystroke. */
function reveal(list: HTMLUListElement | null): void {
  list?.scrollIntoView({ block: "nearest" });
}
