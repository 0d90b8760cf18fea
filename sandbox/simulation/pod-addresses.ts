const HOSTS = 65_534;

/** Hands out Pod addresses from each node's /16, and avoids those that Pods already hold. */
export class PodAddresses {
  private readonly byPod = new Map<string, string>();
  private readonly taken = new Set<string>();
  private cursor = 0;

  hold(uid: string, address: string): void {
    this.release(uid);
    this.byPod.set(uid, address);
    this.taken.add(address);
  }

  release(uid: string): void {
    this.taken.delete(this.byPod.get(uid) ?? "");
    this.byPod.delete(uid);
  }

  assign(uid: string, network: string): string {
    const held = this.byPod.get(uid);
    if (held) return held;
    for (let tries = 0; tries < HOSTS; tries++) {
      this.cursor = (this.cursor % HOSTS) + 1;
      const address = `${network}.${this.cursor >> 8}.${this.cursor & 255}`;
      if (this.taken.has(address)) continue;
      this.hold(uid, address);
      return address;
    }
    throw new Error(`${network}.0.0/16 has no free address.`);
  }
}
