import type { Planning } from "@/lib/actions/planning";
import { gather } from "@/lib/impact/gather";
import { guardrailFindings } from "@/lib/impact/guardrails";
import type { Intent } from "@/lib/intents/intent";
import { codesOf, type Finding } from "@/lib/plan/finding";
import { writingSteps, type Draft } from "@/lib/plan/plan";
import { assessRisk } from "@/lib/plan/risk";
import { describeFreeze, freezeOn } from "@/lib/workflow/freezes";
import { placesOf, placesOfTarget } from "@/lib/workflow/places";
import { reaches, type Scope } from "@/lib/workflow/policy";

/** The draft with what the operator's policy adds: guardrails, findings raised to blockers, and word of a freeze. */
export async function applyPolicy(
  { config: { policy }, reads }: Planning,
  intent: Intent,
  draft: Draft,
): Promise<Draft> {
  const change = { type: intent.type, risk: assessRisk(draft).risk, places: placesOf(intent, draft) };
  const concerns = (scope: Scope, { target }: Pick<Finding, "target">): boolean =>
    reaches(scope, target ? { ...change, places: placesOfTarget(intent.cluster, target) } : change);

  const breaches = await gather(writingSteps(draft), (step) =>
    guardrailFindings(
      reads,
      policy.guardrails.filter(({ match }) => concerns(match, step)),
      step,
    ),
  );
  const findings = [...draft.findings, ...breaches].map((finding): Finding => {
    const isRaised = policy.blockers.some(
      ({ match, codes }) => codesOf(finding).some((code) => codes.includes(code)) && concerns(match, finding),
    );
    if (!isRaised || finding.severity === "blocker") return finding;
    return {
      ...finding,
      severity: "blocker",
      byPolicy: true,
      message: `${finding.message} The policy does not allow this.`,
    };
  });
  const frozen = freezeOn(policy, { ...change, risk: assessRisk({ ...draft, findings }).risk }, new Date());
  if (frozen)
    findings.push({
      code: "freeze",
      severity: "info",
      message: `${describeFreeze(frozen)} This can be approved now, and runs after that unless its approval has expired.`,
    });
  return { ...draft, findings };
}
