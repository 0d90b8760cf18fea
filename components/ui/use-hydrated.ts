import { useSyncExternalStore } from "react";

const subscribe = () => () => {};

/** False while the page is still the server's HTML, whose buttons do nothing yet. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribe,
    () => true,
    () => false,
  );
}
