import assert from "node:assert/strict";
import { concurrency } from "@/lib/stacks/planning";
import { readKubeconfig, writeKubeconfig } from "@/sandbox/kubeconfig";
import { LOOPBACK } from "@/sandbox/ports";
import { waitFor } from "@/sandbox/wait";
import { startDelayProxy } from "./delay-proxy";
import { compare, seconds, type Row, type Work } from "./measure";
import type { Rig } from "./rig";
import type { OurStack, TheirStack } from "./stack-sides";

const roundTripMs = 30;
// The least that the proxy carries for one object.
const bytesEach = 500;

/** The server and kubectl read one kubeconfig, which leads through a proxy for the time of this row. */
export async function farClusterRow(rig: Rig, ours: OurStack, theirs: TheirStack, count: number): Promise<Row> {
  const direct = readKubeconfig(rig.kubeconfig);
  const proxy = await startDelayProxy(Number(new URL(direct.server).port), roundTripMs);
  async function leadTo(server: string): Promise<void> {
    await writeKubeconfig(rig.kubeconfig, { ...direct, server });
    await waitFor("the server to follow its kubeconfig", async () => {
      const before = proxy.bytes();
      await rig.api("developer", "/clusters/sandbox/namespaces");
      return (proxy.bytes() === before) === (server === direct.server);
    });
  }
  function delayed(work: Work): Work {
    return async () => {
      const before = proxy.bytes();
      await work();
      assert.ok(proxy.bytes() - before > count * bytesEach, "The requests did not go through the proxy.");
    };
  }
  try {
    await leadTo(`https://${LOOPBACK}:${proxy.port}`);
    const row = await compare(
      `The same with ${roundTripMs} ms a round trip`,
      `\`kubectl diff --server-side --concurrency=${concurrency}\``,
      { ours: () => ours.plan().then(delayed), theirs: () => theirs.diff(concurrency).then(delayed) },
      0.5,
    );
    // It waits out every round trip in turn, so further rounds would take minutes and tell nothing more.
    const serial = await seconds(delayed(await theirs.diff()));
    assert.ok(serial > row.theirs, "kubectl was faster without --concurrency, so that is the time to beat.");
    await leadTo(direct.server);
    return { ...row, note: `without \`--concurrency\`, kubectl took ${serial.toFixed(1)} s in one round.` };
  } finally {
    proxy.stop();
  }
}
