import { planCordon } from "@/lib/actions/cordon";
import { planDelete } from "@/lib/actions/delete";
import { planDeletePod } from "@/lib/actions/delete-pod";
import { planDrain } from "@/lib/actions/drain";
import { planEdit } from "@/lib/actions/edit";
import { planRestart } from "@/lib/actions/restart";
import { planRollback } from "@/lib/actions/rollback";
import { planRunNow } from "@/lib/actions/run-now";
import { planScale } from "@/lib/actions/scale";
import { planSetConfig } from "@/lib/actions/set-config";
import { planSetImage, planSetResources } from "@/lib/actions/set-container";
import { planSuspend } from "@/lib/actions/suspend";
import { planRegistration } from "@/lib/admission/plan-registration";
import type { PinnedIntent } from "@/lib/intents/intent";
import type { Draft } from "@/lib/plan/plan";
import { planStackApply } from "@/lib/stacks/plan-apply";
import { planStackDelete } from "@/lib/stacks/plan-delete";
import { planInstall, planRuleApply, planRuleDelete } from "@/lib/stacks/plan-rules";
import type { StackPlanning } from "@/lib/stacks/planning";
import type { Engine } from "./engine";

export function draftOf(engine: Engine, planning: StackPlanning, intent: PinnedIntent): Promise<Draft> {
  switch (intent.type) {
    case "scale":
      return planScale(planning, intent);
    case "restart":
      return planRestart(planning, intent);
    case "delete-pod":
      return planDeletePod(planning, intent);
    case "cordon":
    case "uncordon":
      return planCordon(planning, intent);
    case "drain":
      return planDrain(planning, intent);
    case "rollback":
      return planRollback(planning, intent);
    case "run-now":
      return planRunNow(planning, intent);
    case "set-image":
      return planSetImage(planning, intent);
    case "set-resources":
      return planSetResources(planning, intent);
    case "set-config":
      return planSetConfig(planning, intent);
    case "suspend":
    case "resume":
      return planSuspend(planning, intent);
    case "edit":
      return planEdit(planning, intent);
    case "delete":
      return planDelete(planning, intent);
    case "stack-apply":
      return planStackApply(planning, intent);
    case "stack-delete":
      return planStackDelete(planning, intent);
    case "mutation-install":
      return planInstall(planning);
    case "mutation-rule-apply":
      return planRuleApply(planning, intent);
    case "mutation-rule-delete":
      return planRuleDelete(planning, intent);
    case "mutation-webhook":
      return planRegistration(engine, planning, intent.registered);
  }
}
