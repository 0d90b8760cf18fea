import type { Cluster } from "@/lib/cluster/cluster";
import type { Config } from "@/lib/config/schema";
import type { Finding } from "@/lib/plan/finding";
import type { Step } from "@/lib/plan/plan";
import type { Reads } from "./reads";

export type Scene = { cluster: Cluster; config: Config; reads: Reads; steps: Step[] };

/** Judges steps, never intents, so it applies to every request that can cause the harm. */
export type Check = {
  /** Completes "Could not check …". */
  question: string;
  run(scene: Scene): Promise<Finding[]> | Finding[];
};
