import { useState } from "react";
import type { DiffView } from "./step-body";

export const diffViews: { value: DiffView; label: string }[] = [
  { value: "fields", label: "Fields" },
  { value: "unified", label: "YAML" },
  { value: "split", label: "Side by side" },
];

const storageKey = "countersign.diff-view";

// Storage throws where a browser is set to block it. The choice then lasts as long as the page.
function withStorage<Value>(act: (storage: Storage) => Value): Value | undefined {
  try {
    return act(localStorage);
  } catch {
    return undefined;
  }
}

/** The way of showing a diff that this browser last used. */
export function useDiffView(): [DiffView, (view: DiffView) => void] {
  const [view, setView] = useState(() => {
    const stored = withStorage((storage) => storage.getItem(storageKey));
    return diffViews.find(({ value }) => value === stored)?.value ?? "fields";
  });
  function choose(chosen: DiffView): void {
    setView(chosen);
    withStorage((storage) => storage.setItem(storageKey, chosen));
  }
  return [view, choose];
}
