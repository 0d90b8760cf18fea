/** With "later", the item is worked on again after a rest, or as soon as it is replaced. */
export type Outcome = "later" | void;

const REST_MS = 2_000;

type Settings<T> = {
  concurrency: number;
  /** How long an item waits before its turn, and again after a failure. */
  delayMs: number;
  work: (item: T) => Promise<Outcome>;
  onError: (error: unknown) => void;
};

/** Works on the latest item under each key, never twice at once, and repeats what failed. */
export class WorkQueue<T> {
  private readonly latest = new Map<string, T>();
  private readonly waiting = new Map<string, NodeJS.Timeout>();
  private readonly resting = new Map<string, NodeJS.Timeout>();
  private readonly due = new Set<string>();
  private readonly active = new Set<string>();
  private stopped = false;

  constructor(private readonly settings: Settings<T>) {}

  add(key: string, item: T): void {
    if (this.stopped) return;
    this.forget(key);
    this.latest.set(key, item);
    if (!this.waiting.has(key) && !this.due.has(key) && !this.active.has(key)) this.schedule(key);
  }

  forget(key: string): void {
    clearTimeout(this.resting.get(key));
    this.resting.delete(key);
    this.latest.delete(key);
  }

  stop(): void {
    this.stopped = true;
    for (const timer of [...this.waiting.values(), ...this.resting.values()]) clearTimeout(timer);
    this.latest.clear();
  }

  private schedule(key: string): void {
    const timer = setTimeout(() => {
      this.waiting.delete(key);
      this.due.add(key);
      this.drain();
    }, this.settings.delayMs);
    this.waiting.set(key, timer);
  }

  private drain(): void {
    for (const key of this.due) {
      if (this.active.size >= this.settings.concurrency) return;
      this.due.delete(key);
      const item = this.latest.get(key);
      if (item !== undefined) void this.run(key, item);
    }
  }

  private async run(key: string, item: T): Promise<void> {
    this.active.add(key);
    try {
      const outcome = await this.settings.work(item);
      if (this.latest.get(key) === item) {
        this.latest.delete(key);
        if (outcome === "later")
          this.resting.set(
            key,
            setTimeout(() => this.add(key, item), REST_MS),
          );
      }
    } catch (error) {
      this.settings.onError(error);
    }
    this.active.delete(key);
    if (this.latest.has(key)) this.schedule(key);
    this.drain();
  }
}
