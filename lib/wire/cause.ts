import type { Target } from "@/lib/kube/target";
import type { ChangeLink } from "./reverts";

export type AilingContainer = {
  name: string;
  state: string;
  /** Whether it has started, and so has a log. */
  hasLog: boolean;
  /** How the container before this one ended. That one has a log too. */
  previous?: string;
};

export type AilingPod = {
  name: string;
  /** Why no node takes it. */
  unscheduled?: string;
  containers: AilingContainer[];
  /** It is of an earlier template, and its StatefulSet waits for it instead of replacing it. */
  stuck: boolean;
  /** For one that is stuck: the open change that would evict it. */
  eviction?: ChangeLink;
};

export type WarningEvent = { about: string; reason: string; message: string; at: string };

/**
 * A workload whose rollout has not finished or whose containers crash, as it is now. `unreadyPods` also counts those
 * that are ready again after a crash, and `pods` has the first few.
 */
export type Ailing = { target: Target; detail: string; unreadyPods: number; pods: AilingPod[]; events: WarningEvent[] };

/** `items` has the first few of `total`. */
export type Cause = { items: Ailing[]; total: number };
