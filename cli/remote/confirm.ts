import { createInterface } from "node:readline";
import { coloursFor } from "@/cli/terminal";
import { changeText } from "@/cli/text/change";
import { Problem } from "@/lib/plan/problem";
import type { ChangeView } from "@/lib/wire/changes";
import type { Environments } from "@/lib/workflow/environments";

export type Terminal = {
  input: NodeJS.ReadableStream & { isTTY?: boolean };
  output: NodeJS.WritableStream & { isTTY?: boolean };
};

/** Shows the plan where it asks, so that no redirection can hide the one and keep the other. */
export async function confirm(
  change: ChangeView,
  url: string,
  { input, output }: Terminal,
  showing: { unfold?: boolean; environments?: Environments },
): Promise<boolean> {
  if (!input.isTTY || !output.isTTY) {
    throw new Problem(
      "invalid-input",
      `There is no terminal to ask on. Read the plan with "countersign changes ${change.number}", and give its --digest.`,
    );
  }
  output.write(`${changeText(change, url, coloursFor(output), showing)}\n\nType "yes" to approve this plan: `);
  const lines = createInterface({ input, terminal: false });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value?.trim().toLowerCase() === "yes";
}
