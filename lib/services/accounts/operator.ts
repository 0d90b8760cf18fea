import { Problem } from "@/lib/wire/problem";
import { isOperator, type Actor } from "@/lib/workflow/grants";

export function requireOperator(actor: Actor | undefined): void {
  if (!actor || !isOperator(actor))
    throw new Problem("forbidden", "Managing users takes the admin role on every cluster.");
}
