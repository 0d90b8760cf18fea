import type { JsonObject } from "@/lib/kube/json";
import type { HealthRule } from "./rules";

/** What an object cannot tell about itself. Every fact is optional: a file offers none of them. */
export type HealthContext = {
  /** The operator's rules. The first that names the kind takes the place of the conventions. */
  rules?: HealthRule[];
  /** False when its CRD gives this version no status. See `definesStatus`. */
  hasStatus?: boolean;
  /** When its spec was last changed, in ms. Leave it out for a write that did not raise `metadata.generation`. */
  changedAt?: number;
  /** A claim's StorageClass, or null when that does not exist. */
  storageClass?: JsonObject | null;
  /** A fault that often passes by itself counts only if it began before this time, in ms. Without it, each counts. */
  faultsBefore?: number;
};

/** Whether a fault that began at this time has had its time to pass. One with no time has. */
export function hasLasted(
  since: string | number | undefined,
  { faultsBefore = Infinity }: HealthContext,
  extraMs = 0,
): boolean {
  return !(new Date(since ?? NaN).getTime() > faultsBefore - extraMs);
}
