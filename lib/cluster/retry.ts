import { setTimeout as sleep } from "node:timers/promises";
import { isClusterError, isHold, type ClusterError } from "./error";
import type { Request } from "./request";

const tries = 4;
const longestRetryAfterMs = 10_000;

function mayRetry({ repeatable }: Request, error: ClusterError): boolean {
  if (isHold(error)) return false;
  // The API server turns these away before it does anything, so even a write can be sent again.
  if (error.status === 429 || error.status === 401) return true;
  return repeatable && (error.code === "cluster-unreachable" || [502, 503, 504].includes(error.status));
}

export async function retrying<Result>(
  request: Request,
  delayMs: number,
  send: () => Promise<Result>,
): Promise<Result> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await send();
    } catch (error) {
      if (attempt === tries || !isClusterError(error) || !mayRetry(request, error)) throw error;
      const backOffMs = delayMs * 2 ** (attempt - 1) * (0.5 + Math.random());
      await sleep(Math.max(Math.min(error.retryAfterMs, longestRetryAfterMs), backOffMs));
    }
  }
}
