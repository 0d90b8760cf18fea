import { usePathname } from "next/navigation";
import {
  createContext,
  Fragment,
  use,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useState,
  type Dispatch,
  type ReactNode,
  type SetStateAction,
} from "react";
import type { ZodType } from "zod";
import { withQuery } from "@/components/api/request";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { useUrlState } from "@/components/ui/use-url-state";
import { forgetDraft, keepPart, readDraft, survivesReload, type DraftId } from "./draft-store";

const DraftContext = createContext<DraftId | undefined>(undefined);

/** The parameters that say what a form is about. Others, such as a step or a chosen revision, keep its draft. */
const subject = ["cluster", "namespace", "kind", "name", "stack", "type", "rule", "change", "source", "version"];

/** Whatever is below it and held by `useKept` is there again after a reload or Back, until it has been submitted. */
export function KeptForm({ anyCluster, children }: { anyCluster?: boolean; children: ReactNode }): ReactNode {
  const named = useUrlState().pick(...subject);
  const form = withQuery(usePathname(), anyCluster ? { ...named, cluster: undefined } : named);
  return (
    <WithDraft key={form} form={form}>
      {children}
    </WithDraft>
  );
}

/** A form inside another, with a draft of its own. */
export function KeptPart({ name, children }: { name: string; children: ReactNode }): ReactNode {
  const form = `${use(DraftContext)?.form} ${name}`;
  return (
    <WithDraft key={form} form={form}>
      {children}
    </WithDraft>
  );
}

function WithDraft({ form, children }: { form: string; children: ReactNode }): ReactNode {
  const person = useMe().id;
  const id = useMemo(() => ({ person, form }), [person, form]);
  const [restored, setRestored] = useState(() => readDraft(id) !== undefined);
  // While one of its steps is open, "the draft" would be taken for that step's.
  const isHushed = useUrlState().get("step") !== "" && use(DraftContext) === undefined;
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    const askFirst = (event: Event): void => void (survivesReload(id) || event.preventDefault());
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, [id]);

  function discard(): void {
    forgetDraft(id);
    setRestored(false);
    setAttempt(attempt + 1);
  }
  return (
    <DraftContext value={id}>
      {restored && !isHushed && (
        <Notice
          tone="neutral"
          action={
            <Button size="small" onClick={discard}>
              Discard the draft
            </Button>
          }
        >
          This is your draft from earlier. It has not been submitted.
        </Notice>
      )}
      <Fragment key={attempt}>{children}</Fragment>
    </DraftContext>
  );
}

/** One part of a draft. `storable` takes out what must not lie in the browser's storage: the values of Secrets. */
type Kept<Value> = { name: string; schema: ZodType<Value>; storable?: (value: Value) => Value };

/** As `useState`, and outside a `KeptForm` no more than that. */
export function useKept<Value>(
  { name, schema, storable }: Kept<Value>,
  start: Value,
): [Value, Dispatch<SetStateAction<Value>>] {
  const id = use(DraftContext);
  // The draft may be from an earlier version of this page.
  const [first] = useState(() => schema.safeParse(id && readDraft(id)?.get(name)?.value).data ?? start);
  const [value, setValue] = useState(first);
  const [touched, setTouched] = useState(false);
  if (value !== first && !touched) setTouched(true);
  const keep = useEffectEvent((kept: Value) => {
    if (id) keepPart(id, name, { value: kept, storable: () => (storable ? storable(kept) : kept) });
  });
  useLayoutEffect(() => {
    if (touched) keep(value);
  }, [touched, value]);
  return [value, setValue];
}

/** For a form whose request has been submitted. */
export function useForgetDraft(): () => void {
  const id = use(DraftContext);
  return () => id && forgetDraft(id);
}
