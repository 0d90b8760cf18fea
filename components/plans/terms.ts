import { describeRequirement, type Terms } from "@/lib/workflow/terms";

/** What approving takes, and which rule says so. */
export function describeTerms({ requirements, automatic, wayBack }: Terms, needsAdmin: boolean): string {
  if (wayBack) return "It was approved with the change that it reverts, as its way back.";
  if (automatic)
    return `The rule ${requirements.map(({ rule }) => `"${rule}"`).join(" and ")} approves it automatically.`;
  const sentences = requirements.map(
    (one) =>
      `${one.rule === "default" ? "The default rule" : `The rule "${one.rule}"`} asks for ${describeRequirement(one)}.`,
  );
  return [...sentences, ...(needsAdmin ? ["An admin of the whole cluster has to approve."] : [])].join(" ");
}
