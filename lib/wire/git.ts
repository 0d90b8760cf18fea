import type { Source } from "@/lib/intents/source";

export type RepositoryList = { items: { url: string }[] };

export type TrackedRefView = {
  cluster: string;
  namespace: string;
  stack: string;
  source: Source;
  /** The email of the person in whose name changes are requested. */
  owner: string;
  /** Where the ref stood when it was last fetched. */
  commit?: string;
  /** The newest change that was opened for it. */
  changeId?: string;
  checkedAt?: string;
  /** Why the last look failed, or why the commit could not be proposed. */
  error?: string;
};

export type TrackedRefList = { items: TrackedRefView[] };
