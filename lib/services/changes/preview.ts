import { z } from "zod";
import { intentSchema } from "@/lib/intents/intent";
import type { Caller } from "@/lib/services/app";
import type { PlanView } from "@/lib/wire/plans";
import { parseInput } from "@/lib/wire/problem";
import { planRequest } from "./plan-request";
import { planViewFor } from "./view";

const previewInput = z.strictObject({ intent: intentSchema });

export async function previewPlan(caller: Caller, input: unknown): Promise<PlanView> {
  const { intent } = parseInput(previewInput, input);
  return planViewFor(caller.actor, intent.cluster, (await planRequest(caller, intent)).plan);
}
