import type { Values } from "@/components/requests/request-form";
import type { IntentOf } from "@/lib/intents/intent";

/** One key that was touched. A null value removes it. A new key has a number, since its name is still being typed. */
export type ConfigEdit = { key: string; value: string | null; added?: number };

export const editsField = ({ uid }: Values): string => `edits ${uid}`;

export function editsIn(values: Values): ConfigEdit[] {
  return JSON.parse(values[editsField(values)] ?? "[]");
}

/** A new row that is still empty asks for nothing. */
export function filledIn(values: Values): ConfigEdit[] {
  return editsIn(values).filter(({ key, value }) => key !== "" || value !== "");
}

export function setAndRemove(edits: ConfigEdit[]): { set?: Record<string, string>; remove?: string[] } {
  const set = edits.flatMap(({ key, value }) => (value === null ? [] : [[key.trim(), value] as const]));
  const remove = edits.filter(({ value }) => value === null).map(({ key }) => key);
  return { set: set.length > 0 ? Object.fromEntries(set) : undefined, remove: remove.length > 0 ? remove : undefined };
}

/** The rows that ask for what an intent does. `keys` are those that the object has. */
export function editsOf({ set = {}, remove = [] }: IntentOf<"set-config">, keys: string[]): ConfigEdit[] {
  return [
    ...Object.entries(set).map(([key, value], i) => ({ key, value, added: keys.includes(key) ? undefined : i + 1 })),
    ...remove.filter((key) => keys.includes(key)).map((key) => ({ key, value: null })),
  ];
}
