import { describe, test } from "vitest";
import { whyNoRealNode } from "@/sandbox/real-node/real-node";

const refusal = whyNoRealNode();

/** Tests that need a real node. Where none can run, one skipped test stands for them and gives the reason. */
export function onRealNode(title: string, tests: () => void) {
  if (refusal) test(title, ({ skip }) => skip(refusal));
  else describe(title, tests);
}
