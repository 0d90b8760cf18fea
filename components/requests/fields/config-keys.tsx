import { Plus, Undo2, X } from "lucide-react";
import type { ReactNode } from "react";
import type { ConfigEdit } from "@/components/requests/forms/config-edits";
import { Button } from "@/components/ui/button";
import { Input, Textarea } from "@/components/ui/inputs";
import { objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { withLineEndsOf, withLineFeeds } from "@/lib/kube/line-breaks";

type Props = { object: JsonObject; edits: ConfigEdit[]; error?: string; onChange: (edits: ConfigEdit[]) => void };

const row = "grid grid-cols-[minmax(0,2fr)_minmax(0,3fr)_auto] items-start gap-2";
// A spelling service would be sent a Secret's value.
const valueBox = { rows: 1, spellCheck: false, autoComplete: "off", className: "min-h-8 font-mono md:text-xs/4.5" };

export function ConfigKeys({ object, edits, error, onChange }: Props): ReactNode {
  const isSecret = object.kind === "Secret";
  const keys = Object.keys({ ...objectAt(object, "data"), ...objectAt(object, "binaryData") });
  const swap = (old: ConfigEdit | undefined, next?: ConfigEdit): void =>
    onChange(
      (old ? edits.map((each) => (each === old ? next : each)) : [...edits, next]).filter((each) => each !== undefined),
    );

  function existing(key: string): ReactNode {
    const edit = edits.find((each) => each.added === undefined && each.key === key);
    const shown = isSecret ? undefined : textAt(object, "data", key);
    const removed = edit?.value === null;
    function onType(typed: string): void {
      const value = withLineEndsOf(shown ?? "", typed);
      swap(edit, value === (shown ?? "") ? undefined : { key, value });
    }
    return (
      <li key={key} className={row}>
        <span className={`font-mono text-xs/4.5 py-1.5 wrap-anywhere ${removed ? "line-through" : ""}`}>{key}</span>
        <Textarea
          {...valueBox}
          aria-label={`Value of ${key}`}
          disabled={removed}
          placeholder={removed ? "Removed" : shown === undefined ? "Hidden. Type to replace it." : ""}
          value={withLineFeeds(edit ? (edit.value ?? "") : (shown ?? ""))}
          onChange={(event) => onType(event.target.value)}
        />
        <Button
          variant="quiet"
          size="icon"
          aria-label={`${removed ? "Keep" : "Remove"} ${key}`}
          onClick={() => swap(edit, removed ? undefined : { key, value: null })}
        >
          {removed ? <Undo2 /> : <X />}
        </Button>
      </li>
    );
  }

  function added(edit: ConfigEdit, i: number): ReactNode {
    return (
      <li key={`new ${edit.added}`} className={row}>
        <Input
          autoFocus
          aria-label={`New key ${i + 1}`}
          placeholder="Key"
          autoComplete="off"
          className="font-mono md:text-xs"
          value={edit.key}
          onChange={(event) => swap(edit, { ...edit, key: event.target.value })}
        />
        <Textarea
          {...valueBox}
          aria-label={`Value of new key ${i + 1}`}
          placeholder="Value"
          value={edit.value ?? ""}
          onChange={(event) => swap(edit, { ...edit, value: event.target.value })}
        />
        <Button variant="quiet" size="icon" aria-label={`Remove new key ${i + 1}`} onClick={() => swap(edit)}>
          <X />
        </Button>
      </li>
    );
  }

  const next = Math.max(0, ...edits.map((edit) => edit.added ?? 0)) + 1;
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="font-medium">Keys</legend>
      <ul className="space-y-1.5 empty:hidden">
        {keys.map(existing)}
        {edits.filter((edit) => edit.added !== undefined).map(added)}
      </ul>
      <Button size="small" onClick={() => swap(undefined, { key: "", value: "", added: next })}>
        <Plus /> Add a key
      </Button>
      <p role={error && "alert"} className={`text-xs ${error ? "text-bad" : "text-muted"}`}>
        {error ?? (isSecret && "Type values as plain text. Once submitted, nobody sees them here again.")}
      </p>
    </fieldset>
  );
}
