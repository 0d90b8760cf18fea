import { withField } from "@/lib/kube/field-path";
import { dig } from "@/lib/kube/json";
import { withoutServerFields } from "@/lib/kube/metadata";
import { mergePatchBetween } from "@/lib/kube/patch";
import { historyKindOf, revisionsOf, type Revision } from "@/lib/kube/workload";
import { describeTarget } from "@/lib/kube/target";
import { withMetadata } from "@/lib/plan/attempt";
import type { FindingCode } from "@/lib/plan/finding-codes";
import type { LiveOperation } from "@/lib/plan/plan";
import { blocked, reviewedOperation, subjectOf, type Preview } from "@/lib/planning/preview/planning";
import { type Located, previewOperation, withObject } from "@/lib/planning/preview/preview";
import { editBack } from "./edit";
import type { RequestKind } from "./kind";

const templatePath = ["spec", "template"];

function operationOf({ live }: Located, { template, annotations }: Revision): LiveOperation {
  const restored = withField(annotations ? withMetadata(live, { annotations }) : live, templatePath, template);
  const base = withoutServerFields(live);
  return { verb: "patch", patch: mergePatchBetween(base, withoutServerFields(restored)), base, whole: templatePath };
}

export const rollback: RequestKind<"rollback"> = {
  async plan(planning, intent) {
    // As with kubectl, 0 means the previous one.
    let number = intent.toRevision || undefined;
    const preview = await withObject(planning, intent, async (located) => {
      const { target, live } = located;
      const refuse = (code: FindingCode, why: string): Preview =>
        blocked(code, `${describeTarget(target)} cannot be rolled back. ${why}`, target);
      const historyKind = historyKindOf(target);
      if (!historyKind)
        return refuse("no-revision", "Only a Deployment, a StatefulSet or a DaemonSet keeps revisions.");
      if (dig(live, "spec", "paused") === true)
        return refuse("rollout-paused", "Its rollouts are paused. Resume them first.");

      // Every rollout changes which revision is the previous one, and a rollback gives its revision a new number.
      const approved = reviewedOperation(planning, target);
      if (approved?.verb === "patch") return previewOperation(planning, target, approved, live);

      const revisions = revisionsOf(live, await planning.reads.list("apps", historyKind, target.namespace));
      const revision = number ? revisions.find((each) => each.number === number) : revisions[1];
      if (!revision) {
        const kept = revisions.map((each) => each.number).join(", ") || "none";
        return refuse(
          "no-revision",
          `It has no ${number ? `revision ${number}` : "earlier revision"}. Those kept are: ${kept}.`,
        );
      }
      number = revision.number;
      return previewOperation(planning, target, operationOf(located, revision), live);
    });
    return { ...preview, title: `Roll back ${subjectOf(preview, intent)}${number ? ` to revision ${number}` : ""}` };
  },
  inverse: ({ cluster }, { step, live }) => ({ intent: editBack(cluster, step, live) }),
};
