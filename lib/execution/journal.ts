import { setImmediate } from "node:timers/promises";
import type { ChangeRecord } from "@/lib/db/changes";
import {
  forgetAttempt,
  isCancelRequested,
  readOpenAttempts,
  readResults,
  writeJournal,
  type JournalEntry,
} from "@/lib/db/journal";
import { forgetCrashes, saveProgress, underLease, type Lease } from "@/lib/db/queue";
import { transaction, type Store, type Transaction } from "@/lib/db/store";
import { oldObjectStepId, replacedStepId, type Attempt } from "@/lib/plan/attempt";
import type { StepState } from "@/lib/wire/changes";

type Pending = { entry: JournalEntry; cancellable: boolean };

function failureIn({ state, message }: Pick<JournalEntry, "state" | "message">): string | undefined {
  return state === "failed" || state === "unknown" ? message || "A step did not complete." : undefined;
}

/** One run's record of its steps. Every write to it commits before it returns, and only while the lease is held. */
export class Journal {
  /** Stored requests that have not landed, and no longer can. */
  readonly notLanded = new Set<string>();
  /** By step: a digest of the status in the answer to its write. It is stored only when the run succeeds. */
  readonly statuses = new Map<string, string>();
  /** The run is at rest: it has said what it waits for, and has sent nothing since. */
  isWaiting = false;
  #batch: { pending: Pending[]; cancelled: Promise<boolean> } | undefined;
  #lastCommit: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly store: Store,
    private readonly lease: Lease,
    private readonly change: ChangeRecord,
    private readonly states: Map<string, StepState>,
    /** Requests that were stored and have no result, by step. */
    readonly open: Map<string, Attempt>,
    /** The time of its oldest entry, so that resuming does not start a deadline anew. */
    readonly since: number,
    /** Why a step has ended the run, if one has. */
    public failure: string | undefined,
  ) {}

  static async load(store: Store, lease: Lease, change: ChangeRecord): Promise<Journal> {
    const results = await readResults(store, change);
    const since = results[0] ? Date.parse(results[0].at) : Date.now();
    const states = new Map(results.map(({ stepId, state }) => [stepId, state]));
    const failure = results.map(failureIn).find(Boolean);
    return new Journal(store, lease, change, states, await readOpenAttempts(store, change), since, failure);
  }

  stepsIn(...wanted: StepState[]): string[] {
    return [...this.states].filter(([, state]) => wanted.includes(state)).map(([id]) => id);
  }

  stateOf(stepId: string): StepState | undefined {
    return this.states.get(stepId);
  }

  isDone(stepId: string): boolean {
    const state = this.states.get(stepId);
    return state === "written" || state === "in-place";
  }

  /** Whether a request of this step got no answer, and could have landed or still could. */
  isInDoubt(stepId: string): boolean {
    return this.open.has(stepId) && !this.notLanded.has(stepId);
  }

  /** Whether the step's old object is deleted, and its new one is still to come. */
  owesCreation(stepId: string): boolean {
    const state = this.states.get(stepId);
    return this.states.get(oldObjectStepId(stepId)) === "written" && (state === undefined || state === "sending");
  }

  /** Whether any replace owes its creation, or may. */
  isHalfReplaced(): boolean {
    return [...this.states.keys()].some((oldId) => {
      const stepId = replacedStepId(oldId);
      return stepId !== undefined && (this.isInDoubt(oldId) || this.owesCreation(stepId));
    });
  }

  /** Stores the request, unless someone has asked to cancel. It may be sent only if this answers true. */
  async begin(stepId: string, attempt: Attempt, cancellable: boolean): Promise<boolean> {
    const cancelled = await this.#commit({ entry: { stepId, state: "sending", attempt }, cancellable });
    if (cancelled && cancellable) return false;
    this.isWaiting = false;
    this.states.set(stepId, "sending");
    this.open.set(stepId, attempt);
    this.notLanded.delete(stepId);
    return true;
  }

  async end(entry: Omit<JournalEntry, "attempt">): Promise<void> {
    await this.#commit({ entry, cancellable: false });
    this.states.set(entry.stepId, entry.state);
    this.open.delete(entry.stepId);
    this.failure ??= failureIn(entry);
  }

  /** For a request that was turned away. Left in the journal, it would be in doubt for whoever resumes the run. */
  async forget(stepId: string): Promise<void> {
    await underLease(this.store, this.lease, (tx, change) => forgetAttempt(tx, change, stepId));
    this.states.delete(stepId);
    this.open.delete(stepId);
    this.notLanded.delete(stepId);
  }

  /** Shows what the run waits for. It may go on waiting only if this answers true. */
  waiting(statusDetail: string): Promise<boolean> {
    this.isWaiting = true;
    return underLease(this.store, this.lease, async (tx, change) => {
      await saveProgress(tx, change, { statusDetail });
      await forgetCrashes(tx, change);
      return !change.cancelRequested;
    });
  }

  /** At the end of a run, no request may be left looking as if it were still on its way. */
  async close(tx: Transaction, change: ChangeRecord): Promise<void> {
    for (const stepId of this.open.keys()) {
      if (this.notLanded.has(stepId)) {
        await forgetAttempt(tx, change, stepId);
        continue;
      }
      const message = "The request was sent and got no answer. It may have landed, or may still arrive.";
      await writeJournal(tx, change, [{ stepId, state: "unknown", message }]);
      this.states.set(stepId, "unknown");
    }
  }

  /** Entries of steps that run side by side share a transaction, and so one sync to disk. */
  #commit(one: Pending): Promise<boolean> {
    if (!this.#batch) {
      const pending: Pending[] = [];
      const cancelled = this.#lastCommit
        .then(() => setImmediate())
        .then(() =>
          transaction(this.store, async (tx) => {
            const cancelRequested = await isCancelRequested(tx, this.lease);
            this.#batch = undefined;
            const wanted = pending.filter(({ cancellable }) => !(cancellable && cancelRequested));
            await writeJournal(
              tx,
              this.change,
              wanted.map(({ entry }) => entry),
            );
            if (wanted.some(({ entry }) => entry.state !== "sending")) await forgetCrashes(tx, this.change);
            return cancelRequested;
          }),
        );
      this.#batch = { pending, cancelled };
      this.#lastCommit = cancelled.catch(() => {
        if (this.#batch?.pending === pending) this.#batch = undefined;
      });
    }
    this.#batch.pending.push(one);
    return this.#batch.cancelled;
  }
}
