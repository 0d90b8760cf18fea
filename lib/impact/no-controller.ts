import { controllerOf } from "@/lib/kube/metadata";
import { describeTarget, isKind } from "@/lib/kube/target";
import { isRemoval } from "@/lib/plan/plan";
import type { Check } from "./check";

export const noControllerCheck: Check = {
  question: "whether a Pod comes back",
  run: ({ steps }) =>
    steps
      .filter(({ target, effect, before }) => isRemoval(effect) && isKind(target, "", "Pod") && !controllerOf(before))
      .map(({ target }) => ({
        code: "no-controller",
        severity: "warning",
        target,
        message: `No controller owns ${describeTarget(target)}, so nothing will create it again. Keep its manifest if it is still needed.`,
      })),
};
