import { setTimeout as sleep } from "node:timers/promises";
import type { Fault, Interceptor, ProxiedRequest } from "@/testing/fault-proxy";
import { draw } from "./draw";

const faults = {
  none: async () => undefined,
  dropped: async () => "drop",
  "answer lost": async () => "drop-answer",
  delayed: () => sleep(1500, undefined),
  "failed with 500": async () => ({ status: 500 }),
  "failed with 503": async () => ({ status: 503, body: "upstream connect error" }),
} satisfies Record<string, () => Promise<Fault | undefined>>;

type Weights = Record<keyof typeof faults, number>;

// A plan takes dozens of reads, and a step one write.
const onReads: Weights = {
  none: 400,
  dropped: 3,
  "answer lost": 3,
  delayed: 2,
  "failed with 500": 1,
  "failed with 503": 3,
};
const onWrites: Weights = {
  none: 30,
  dropped: 4,
  "answer lost": 10,
  delayed: 3,
  "failed with 500": 1,
  "failed with 503": 2,
};

function isWrite({ method, url }: ProxiedRequest): boolean {
  return method !== "GET" && !url.includes("dryRun=") && !/\/(authorization|authentication)\.k8s\.io\//.test(url);
}

/** `atWrite` runs when a write has left the server and has not reached the cluster, and may hold it there. */
export function networkFaults(seed: number, tally: (fault: string) => void, atWrite: () => Promise<void>): Interceptor {
  const upcoming = { read: draw(onReads, 10_000, seed), write: draw(onWrites, 10_000, seed + 1) };
  return async (request) => {
    const kind = isWrite(request) ? "write" : "read";
    const fault = upcoming[kind].shift() ?? "none";
    upcoming[kind].push(fault);
    if (kind === "write") await atWrite();
    if (fault !== "none") tally(`${kind} ${fault}`);
    return faults[fault]();
  };
}
