import type { ActionType } from "@/lib/intents/intent";
import { cordon } from "./forms/cordon";
import { deletePod } from "./forms/delete-pod";
import { restart } from "./forms/restart";
import { scale } from "./forms/scale";
import { uncordon } from "./forms/uncordon";
import type { RequestForm } from "./request-form";

/** A form for each single action, in the order in which they are offered. */
export const requestForms: Record<ActionType, RequestForm> = {
  scale,
  restart,
  "delete-pod": deletePod,
  cordon,
  uncordon,
};

export function isIntentType(text: string): text is ActionType {
  return Object.hasOwn(requestForms, text);
}

export const intentTypes = Object.keys(requestForms).filter(isIntentType);
