import { Equal, LogOut, Minus, Pencil, Plus, Replace } from "lucide-react";
import type { Look } from "@/components/ui/badge";
import type { Effect } from "@/lib/plan/plan";
import type { StepView } from "@/lib/wire/plans";

export const effectLooks: Record<Effect, Look> = {
  delete: { label: "Delete", tone: "bad", icon: Minus },
  replace: { label: "Replace", tone: "bad", icon: Replace },
  evict: { label: "Evict", tone: "bad", icon: LogOut },
  update: { label: "Update", tone: "accent", icon: Pencil },
  create: { label: "Create", tone: "good", icon: Plus },
  unchanged: { label: "Unchanged", tone: "neutral", icon: Equal },
};

const reviewOrder: Effect[] = ["delete", "replace", "evict", "update", "create", "unchanged"];

/** The order for reading. Steps run in the plan's own order, which is kept among those with the same effect. */
export function destructiveFirst(steps: StepView[]): StepView[] {
  return steps.toSorted((a, b) => reviewOrder.indexOf(a.effect) - reviewOrder.indexOf(b.effect));
}
