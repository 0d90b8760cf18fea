import assert from "node:assert/strict";
import type { ChangeView } from "@/lib/wire/changes";
import { compare, type Row, type Work } from "./measure";
import { startRig, type Rig } from "./rig";

const requestsPerRound = 20;

async function discussed({ api, request }: Rig, comments: number): Promise<string> {
  const intent = { type: "cordon", cluster: "sandbox", name: "node-1" };
  const { id } = await api<ChangeView>("admin", "/changes", { intent, reason: "Benchmark" });
  for (let i = 0; i < comments; i += 1) {
    const comment = `Comment ${i}: this one is about as long as what people write in a review, which is a line or two.`;
    await (await request("admin", `/changes/${id}/comment`, { comment })).arrayBuffer();
  }
  const { timeline } = await api<ChangeView>("admin", `/changes/${id}`);
  assert.equal(timeline.length, comments + 1);
  return id;
}

async function measureAll(rig: Rig): Promise<Row[]> {
  const [few, many] = [await discussed(rig, 1), await discussed(rig, 1000)];
  const bytesOf = async (id: string): Promise<number> =>
    (await (await rig.request("admin", `/changes/${id}/progress`)).arrayBuffer()).byteLength;
  const follow = (id: string) => (): Work => async () => {
    for (let i = 0; i < requestsPerRound; i += 1) await bytesOf(id);
  };
  const row = await compare(
    "Progress with 1,000 comments",
    "1 comment",
    { ours: follow(many), theirs: follow(few) },
    1.5,
  );
  return [{ ...row, note: `${await bytesOf(many)} bytes, beside ${await bytesOf(few)}.` }];
}

export async function measure(): Promise<Row[]> {
  const rig = await startRig();
  return measureAll(rig).finally(rig.stop);
}
