/** Jobs under way, by id. The limit is for each cluster, so that one that hangs cannot take every place. */
export class Jobs {
  readonly #running = new Map<string, { cluster: string; done: Promise<void> }>();

  constructor(
    private readonly jobsPerCluster: number,
    private readonly onError: (error: unknown, id: string) => void,
  ) {}

  has(id: string): boolean {
    return this.#running.has(id);
  }

  admits({ id, cluster }: { id: string; cluster: string }): boolean {
    return (
      !this.#running.has(id) &&
      [...this.#running.values()].filter((job) => job.cluster === cluster).length < this.jobsPerCluster
    );
  }

  add({ id, cluster }: { id: string; cluster: string }, job: Promise<void>): void {
    const done = job.catch((error: unknown) => this.onError(error, id)).finally(() => this.#running.delete(id));
    this.#running.set(id, { cluster, done });
  }

  async settled(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }
}
