import { describeTarget, groupOf } from "@/lib/kube/target";
import type { Check } from "./check";

const losses = new Map([
  ["Namespace.", "every object in it, and the data of its volume claims, whoever made them"],
  ["CustomResourceDefinition.apiextensions.k8s.io", "every object of its kind, in every namespace"],
  ["PersistentVolumeClaim.", "the data on its volume, unless the volume's reclaim policy is Retain"],
]);

export const dataLossCheck: Check = {
  question: "whether data is lost",
  run: ({ steps }) =>
    steps.flatMap(({ target, effect }) => {
      const loss = losses.get(`${target.kind}.${groupOf(target)}`);
      if (!loss || (effect !== "delete" && effect !== "replace")) return [];
      const message = `Deleting ${describeTarget(target)} also deletes ${loss}. That cannot be undone, so make sure that there is a backup.`;
      return { code: "data-loss", severity: "warning", target, message } as const;
    }),
};
