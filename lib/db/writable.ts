// A database whose disk is full, or that has become a standby, answers every read. So the probes try a write.
import { randomBytes } from "node:crypto";
import { answeredInTime } from "./patience";
import type { Store } from "./store";

/** What a server knows of its database's outages. */
export type Outages = {
  /** Work has met one since the last write that was tried. */
  isSuspected: boolean;
  reportedAt: number;
  lastTry?: { at: number; wasWritten: Promise<boolean> };
};

const name = "write check";
// Anyone can ask a probe, and must not be able to keep the disk busy with it.
const believedMs = 1000;
// After an outage a small write proves nothing: it fits into a page that the database has already.
const proofBytes = 256 * 1024;

async function tryWrite({ client, outages }: Store): Promise<boolean> {
  const save = (value: string): Promise<unknown> =>
    client.fact.upsert({ where: { name }, create: { name, value }, update: { value }, select: { name: true } });
  async function write(): Promise<true> {
    // Random, or PostgreSQL would compress it.
    if (outages.isSuspected) await save(randomBytes(proofBytes).toString("base64"));
    await save(new Date().toISOString());
    return true;
  }
  outages.isSuspected = !(await answeredInTime(write()));
  return !outages.isSuspected;
}

export function isWritable(store: Store): Promise<boolean> {
  const { outages } = store;
  if (!outages.lastTry || Math.abs(Date.now() - outages.lastTry.at) >= believedMs)
    outages.lastTry = { at: Date.now(), wasWritten: tryWrite(store) };
  return outages.lastTry.wasWritten.then((wasWritten) => wasWritten && !outages.isSuspected);
}
