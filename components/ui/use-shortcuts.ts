import { useHotkeys, type HotkeyCallback } from "react-hotkeys-hook";
import { usePreference } from "./use-preference";

const takesKeys =
  "input:not([type=radio], [type=checkbox]), textarea, select, [contenteditable], [role=dialog], [role=menu]";

export function useShortcutsOn(): [boolean, (on: boolean) => void] {
  const [state, setState] = usePreference("shortcuts", ["on", "off"]);
  return [state === "on", (on) => setState(on ? "on" : "off")];
}

/** Runs a handler on a plain key, such as `j`, or on `g` and then a key, written `g>i`. Never while someone types. */
export function useShortcuts(handlers: Partial<Record<string, () => void>>): void {
  const [enabled] = useShortcutsOn();
  // The library applies its own conditions to single keys only.
  const run: HotkeyCallback = (event, { hotkey }) => {
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey) return;
    if (event.target instanceof Element && event.target.closest(takesKeys)) return;
    event.preventDefault();
    handlers[hotkey]?.();
  };
  // Keys go by the character, which takes Shift on one layout and not on another.
  const options = { enabled, useKey: true, ignoreModifiers: true, enableOnFormTags: true };
  const keys = Object.keys(handlers);
  const [sequences, singles] = [keys.filter((key) => key.includes(">")), keys.filter((key) => !key.includes(">"))];
  // Sequences hear a key first, so that the `a` of `g>a` does not also count by itself.
  useHotkeys(sequences, run, { ...options, eventListenerOptions: { capture: true } });
  useHotkeys(singles, run, options);
}
