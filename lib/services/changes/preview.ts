import { z } from "zod";
import { planIntent } from "@/lib/execution/plan-intent";
import { intentSchema } from "@/lib/intents/intent";
import type { Caller } from "@/lib/services/app";
import type { PlanView } from "@/lib/wire/plans";
import { parseInput } from "@/lib/wire/problem";
import { planViewFor } from "./view";

const previewInput = z.strictObject({ intent: intentSchema });

export async function previewPlan(caller: Caller, input: unknown): Promise<PlanView> {
  const { intent } = parseInput(previewInput, input);
  return planViewFor(caller.actor, intent.cluster, await planIntent(caller, caller.actor, intent));
}
