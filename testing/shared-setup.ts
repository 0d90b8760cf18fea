import type { ProvidedContext } from "vitest";
import type { TestProject } from "vitest/node";

type Started<Value> = { value: Value; stop(): Promise<void> };

// Each project loads its own copy of a set-up file, in the one main process.
const shared: typeof globalThis & { countersignSetups?: Map<string, Promise<Started<unknown>>> } = globalThis;

/** A global set-up that starts its server once, however many projects list it. */
export function sharedSetup<Key extends keyof ProvidedContext>(
  key: Key,
  start: () => Promise<Started<ProvidedContext[Key]>>,
) {
  return async (project: TestProject) => {
    const setups = (shared.countersignSetups ??= new Map());
    if (!setups.has(key)) setups.set(key, start());
    const { value, stop } = await setups.get(key);
    project.provide(key, value);
    return async () => {
      if (setups.delete(key)) await stop();
    };
  };
}
