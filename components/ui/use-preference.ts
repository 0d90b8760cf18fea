import { useSyncExternalStore } from "react";

const chosenHere = new Map<string, string>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

// Storage throws where a browser is set to block it. The choice then lasts as long as the page.
function withStorage<Value>(act: (storage: Storage) => Value): Value | undefined {
  try {
    return act(localStorage);
  } catch {
    return undefined;
  }
}

/** A choice that this browser remembers, and that the whole page follows. The first of `values` is the default. */
export function usePreference<Value extends string>(
  name: string,
  values: readonly [Value, ...Value[]],
): [Value, (value: Value) => void] {
  const key = `countersign.${name}`;
  const stored = useSyncExternalStore(
    subscribe,
    () => chosenHere.get(key) ?? withStorage((storage) => storage.getItem(key)),
    () => undefined,
  );
  function choose(value: Value): void {
    chosenHere.set(key, value);
    withStorage((storage) => storage.setItem(key, value));
    for (const listener of listeners) listener();
  }
  return [values.find((value) => value === stored) ?? values[0], choose];
}
