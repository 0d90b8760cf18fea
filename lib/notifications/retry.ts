import type { Delivery, Verdict } from "@/lib/db/outbox";
import type { Failure } from "./send";

const hourMs = 3_600_000;
const firstWaitMs = 5000;
export const triedForMs = 24 * hourMs;

/** The header holds seconds or a date. */
function askedWaitMs(retryAfter: string | undefined, now: number): number {
  if (retryAfter === undefined) return 0;
  return (/^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now) || 0;
}

/** A 401 or a 404 is tried again too: the cause is often a wrong secret or address, which an operator can put right. */
export function afterFailure(
  { attempts, createdAt }: Pick<Delivery, "attempts" | "createdAt">,
  { error, status, retryAfter }: Failure,
  now: number,
): Verdict {
  const askedMs = askedWaitMs(retryAfter, now);
  const backOffMs = firstWaitMs * 3 ** (attempts - 1) * (0.8 + 0.4 * Math.random());
  const dueAt = now + Math.min(Math.max(askedMs, backOffMs), hourMs);
  if (status === 410 || dueAt > createdAt.getTime() + triedForMs) return { state: "abandoned", error };
  return { state: "waiting", error, dueAt: new Date(dueAt), holdsReceiver: askedMs > 0 || status === 429 };
}
