import type { Staleness } from "@/lib/db/documents";

/** How a run ends. */
export type Ending =
  { status: "succeeded" } | { status: "failed" | "cancelled"; why: string } | ({ status: "stale" } & Staleness);

export function failed(why: string): Ending {
  return { status: "failed", why };
}

export const cancelled: Ending = { status: "cancelled", why: "Someone asked to stop it." };
