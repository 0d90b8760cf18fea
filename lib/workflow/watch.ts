/**
 * How a change's health moves from one look to the next, and when the next is due.
 *
 *   progressing ⇄ degraded ⇄ healthy, unknown        reverted and superseded are final
 *
 * Every watch ends. What a change shows after that is what was last seen, except that it is never `progressing`.
 */
import type { PodMemory } from "@/lib/kube/pod-stability";
import type { Health } from "./change";

export type Verdict = { health: Health; detail?: string };

/** What a look at one object leaves for the next. Times are by our clock. */
export type ObjectMemory = {
  pods?: PodMemory;
  /** In place of `pods`, where they cannot be listed: since when the object has had this resourceVersion. */
  quiet?: { version: string; since: number };
  /** Since when it has been in doubt, where a moment of that means nothing. */
  doubtSince?: number;
  /** Digests of the states that it has been through, and when it last reached a new one. */
  progress?: { marks: string[]; at: number };
};

export type StepMemory = ObjectMemory & Verdict;

export type WatchMemory = {
  /** When the run began, and when the change's health last became what it is. */
  startedAt: number;
  movedAt: number;
  /** If the run waited after its last write: when it began to. */
  writtenAt?: number;
  /** It has been `healthy` or `unknown`, so a fault since is a relapse. */
  hasSettled?: boolean;
  /** By step: a digest of the status in the answer to its write. A run that was resumed lacks its earlier ones. */
  statuses?: Record<string, string>;
  steps: Record<string, StepMemory>;
  /** For a sequence: what is known of each part's steps, by its key. */
  parts?: Record<string, PartMemory>;
};

export type PartMemory = Pick<WatchMemory, "startedAt" | "writtenAt" | "statuses" | "steps">;

export function memoryOf(memory: WatchMemory, part: string | undefined): PartMemory {
  return part === undefined ? memory : (memory.parts?.[part] ?? { startedAt: memory.startedAt, steps: {} });
}

/** With what a look has seen of some steps. */
export function withSeen(
  memory: WatchMemory,
  part: string | undefined,
  seen: { step: { id: string }; memory: StepMemory }[],
): WatchMemory {
  const earlier = memoryOf(memory, part);
  const steps = { ...earlier.steps, ...Object.fromEntries(seen.map((one) => [one.step.id, one.memory])) };
  return part === undefined
    ? { ...memory, steps }
    : { ...memory, parts: { ...memory.parts, [part]: { ...earlier, steps } } };
}

const [minute, hour] = [60_000, 3_600_000];
const longestWatchMs = 7 * 24 * hour;
const mostNamed = 10;
const formerlyDegraded = "It was degraded. ";

/** The Pods that showed a fault go with the later change, so the detail is then all that tells why that was needed. */
export function superseded({ health, detail }: Verdict, what = "the same objects"): Verdict {
  const fault = health === "degraded" && detail ? `${formerlyDegraded}${detail} ` : "";
  return { health: "superseded", detail: `${fault}A later change wrote to ${what}, so this one is no longer watched.` };
}

/** Whether the last that was seen of a change was a fault, even if a later change has overtaken it since. */
export function endedDegraded({ health, detail }: { health: string | null; detail: string | null }): boolean {
  return health === "degraded" || (health === "superseded" && detail?.startsWith(formerlyDegraded) === true);
}

function named(verdicts: Verdict[]): string | undefined {
  const details = [...new Set(verdicts.flatMap(({ detail }) => detail ?? []))];
  const more = details.length > mostNamed ? [`And ${details.length - mostNamed} more.`] : [];
  return [...details.slice(0, mostNamed), ...more].join(" ") || undefined;
}

/**
 * The health of a change from that of its steps. `overtaken` has the last verdicts of those that later changes wrote
 * over: one that was never seen healthy keeps the change from being called so.
 */
export function combine(watched: Verdict[], overtaken: (Verdict | undefined)[]): Verdict {
  const having = (wanted: Health): Verdict[] => watched.filter(({ health }) => health === wanted);
  const [worst] = [...having("reverted"), ...having("degraded"), ...having("progressing")];
  if (worst) return { health: worst.health, detail: worst.detail };
  const unproven = overtaken.filter((verdict) => verdict?.health !== "healthy");
  if (unproven.length > 0) {
    const last = unproven.find((verdict) => verdict?.health === "degraded") ?? { health: "progressing" };
    return superseded(last, "some of its objects before they were healthy");
  }
  const silent = having("unknown");
  return silent.length > 0
    ? { health: "unknown", detail: named(silent) }
    : { health: "healthy", detail: named(watched) };
}

type Moment = {
  /** Since the write, and since the health last moved. */
  ageMs: number;
  heldMs: number;
  watchAfterHealthyMs: number;
  /** How long this look took, and when an object expects a new verdict. */
  tookMs: number;
  dueMs: number | undefined;
};

function watchLeftMs(health: Health, { ageMs, heldMs, watchAfterHealthyMs }: Moment): number {
  const lastsMs: Record<Health, number> = {
    progressing: Infinity,
    healthy: watchAfterHealthyMs,
    unknown: Math.max(hour, watchAfterHealthyMs),
    degraded: 24 * hour,
    reverted: 0,
    superseded: 0,
  };
  return Math.min(lastsMs[health] - heldMs, longestWatchMs - ageMs);
}

/** The verdict to store, and the time until the next look. With none, the verdict is final. */
export function scheduled(verdict: Verdict, moment: Moment): Verdict & { waitMs?: number } {
  const { health, detail = "" } = verdict;
  const { heldMs, tookMs, dueMs = Infinity } = moment;
  const leftMs = watchLeftMs(health, moment);
  if (leftMs <= 0) {
    if (health !== "progressing") return verdict;
    return {
      health: "unknown",
      detail: `It was still under way after seven days, when watching ended. ${detail}`.trim(),
    };
  }
  const isAwaited = health === "progressing";
  const backOffMs = Math.min(Math.max(Math.min(heldMs / 4, 5000), heldMs / 100), isAwaited ? minute : 5 * minute);
  // A look at a large stack reads megabytes, so looking takes a bounded share of the time.
  const restMs = Math.min(tookMs * (isAwaited ? 4 : 10), 30_000);
  return { ...verdict, waitMs: Math.min(Math.max(Math.min(backOffMs, dueMs), 400, restMs), leftMs) };
}
