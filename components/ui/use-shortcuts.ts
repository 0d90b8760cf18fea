import { useEffect, useEffectEvent } from "react";

const takesKeys = "input:not([type=radio], [type=checkbox]), textarea, select, [contenteditable], [role=dialog]";
const sequenceMilliseconds = 1200;

/** Runs a handler on a plain key, such as `j`, or on `g` and then a key, written `g i`. Never while someone types. */
export function useShortcuts(handlers: Partial<Record<string, () => void>>): void {
  const handlerOf = useEffectEvent((keys: string) => handlers[keys]);
  useEffect(() => {
    let prefixedAt = -Infinity;
    function onKeyDown(event: KeyboardEvent): void {
      if (event.metaKey || event.ctrlKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(takesKeys)) return;
      const prefixed = event.timeStamp - prefixedAt < sequenceMilliseconds;
      prefixedAt = event.key === "g" ? event.timeStamp : -Infinity;
      const handler = handlerOf(prefixed ? `g ${event.key}` : event.key);
      if (!handler) return;
      event.preventDefault();
      handler();
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
}
