import type { IntentType } from "@/lib/intents/intent";
import { cordon } from "./forms/cordon";
import { deletePod } from "./forms/delete-pod";
import { restart } from "./forms/restart";
import { scale } from "./forms/scale";
import { uncordon } from "./forms/uncordon";
import type { RequestForm } from "./request-form";

/** A form for each type of intent, in the order in which they are offered. */
export const requestForms: Record<IntentType, RequestForm> = {
  scale,
  restart,
  "delete-pod": deletePod,
  cordon,
  uncordon,
};

export function isIntentType(text: string): text is IntentType {
  return Object.hasOwn(requestForms, text);
}

export const intentTypes = Object.keys(requestForms).filter(isIntentType);
