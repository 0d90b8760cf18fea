import type { Planning } from "@/lib/actions/planning";
import type { Plan } from "@/lib/plan/plan";
import type { Journal } from "./journal";

/** What writing a change's steps works with. */
export type Writer = {
  planning: Planning;
  changeId: string;
  journal: Journal;
  reviewed: Plan;
  /** How long to wait for a CRD to be served, or for a deleted object to go. */
  readyMs: number;
  /** The server is shutting down. */
  stopping: AbortSignal;
};
