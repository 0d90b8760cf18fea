import type { ChangeView } from "@/lib/wire/changes";
import { connect, type ServerOptions } from "./connection";
import { findChange } from "./find-change";
import { request } from "./request";
import { printOutcome } from "./review";

const outcomes = {
  pause: "You paused it. No further stage starts until it is resumed.",
  resume: "You resumed it.",
  cancel: "You asked it to stop before its next step. What is written stays.",
};

export async function control(action: keyof typeof outcomes, reference: string, options: ServerOptions): Promise<void> {
  const connection = await connect(options);
  const { id } = await findChange(connection, reference);
  const change = await request<ChangeView>(connection, `/changes/${id}/${action}`, "plan", { body: {} });
  printOutcome(connection, change, outcomes[action]);
}
