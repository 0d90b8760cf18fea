import pMap from "p-map";
import { matchOf } from "@/lib/plan/match";
import { writingSteps, type Step } from "@/lib/plan/plan";
import { inStages } from "@/lib/plan/stages";
import { concurrency } from "@/lib/stacks/planning";
import { drainNode } from "./drain-node";
import type { Ending } from "./ending";
import { awaitReady } from "./readiness";
import { writeStep } from "./write-step";
import type { Writer } from "./writer";

/** After an ending or an error no further step starts, and those under way are seen to their end. */
export async function untilEnding<Item>(
  items: Item[],
  work: (item: Item) => Promise<Ending | undefined>,
): Promise<Ending | undefined> {
  const endings: Ending[] = [];
  const errors: unknown[] = [];
  async function run(item: Item): Promise<void> {
    if (endings.length + errors.length > 0) return;
    await work(item).then(
      (ending) => ending && endings.push(ending),
      (error: unknown) => errors.push(error),
    );
  }
  await pMap(items, run, { concurrency });
  // An outage leaves requests open, and they have to be settled before the run may end.
  if (errors.length > 0) throw errors[0];
  return endings[0];
}

/** `verified` are the steps of a plan that was just compared with the reviewed one. */
export async function writeStages(writer: Writer, verified: Step[]): Promise<Ending> {
  const fresh = new Map(verified.map((step) => [step.id, step]));
  const stages = inStages(writingSteps(writer.reviewed).filter((step) => !matchOf(step)));
  for (const stage of stages) {
    const write = async (step: Step): Promise<Ending | undefined> => {
      writer.stopping.throwIfAborted();
      return writeStep(writer, step, fresh.get(step.id));
    };
    // On resuming, a deleted object comes back before a cancel or another step's failure can end the run.
    const urgency = ({ id }: Step): number => Number(writer.journal.isHalfReplaced(id));
    const open = stage.filter(({ id }) => !writer.journal.isDone(id)).sort((a, b) => urgency(b) - urgency(a));
    const ending =
      (await untilEnding(open, write)) ??
      (await untilEnding(stage === stages.at(-1) ? [] : stage, (step) => awaitReady(writer, step)));
    if (ending) return ending;
  }
  const { drains } = writer.reviewed;
  return drains ? drainNode(writer, drains) : { status: "succeeded" };
}
