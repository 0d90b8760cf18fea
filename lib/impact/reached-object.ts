import { dryRunRefusal } from "@/lib/cluster/write";
import { diffObjects } from "@/lib/diff/diff";
import { withField } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { isSecret } from "@/lib/kube/masking";
import { annotationsOf, controllerOf, labelsOf, withoutServerFields } from "@/lib/kube/metadata";
import { describeTarget, isKind, type Target } from "@/lib/kube/target";
import { withoutMarker } from "@/lib/mutation/marker";
import type { Mutated } from "@/lib/mutation/mutate";
import type { Finding } from "@/lib/plan/finding";
import { viewField } from "@/lib/plan/view";
import type { Scene } from "./check";

/** A live object that the rules treat differently after the plan than before it. */
export type Reached = { target: Target; live: JsonObject; then: Mutated; now: Mutated };

const isPod = (target: Target): boolean => isKind(target, "", "Pod");

/** A Pod is mutated only when it is made, so the dry run makes one like it. Others are updated, unless a controller does that. */
async function refusalOf({ cluster }: Scene, { target, live, now: { object } }: Reached): Promise<string | undefined> {
  if (isSecret(target) || (!isPod(target) && controllerOf(live))) return undefined;
  const metadata = {
    generateName: "countersign-",
    namespace: target.namespace,
    labels: labelsOf(object),
    annotations: annotationsOf(object),
  };
  const refusal = await dryRunRefusal(
    cluster,
    isPod(target)
      ? { verb: "create", target, body: { ...withoutServerFields(object), metadata } }
      : { verb: "put", target, body: withField(object, ["metadata", "resourceVersion"], undefined) },
  );
  return refusal?.status === 404 || refusal?.status === 409 ? undefined : refusal?.message;
}

export async function findingsOf(scene: Scene, reached: Reached): Promise<Finding[]> {
  const { target, then, now } = reached;
  const subject = describeTarget(target);
  if (now.error) {
    return [
      {
        code: "mutation-failed",
        severity: "warning",
        target,
        message: `The rules would fail on ${subject}, which would block requests for it. ${now.error}`,
      },
    ];
  }
  const fields = diffObjects(withoutMarker(then.object), withoutMarker(now.object)).map((field) =>
    viewField(target, { ...field, rules: now.rulesAt(field.at) }),
  );
  const message = isPod(target)
    ? `Pods like ${subject} would be changed when they are next created.`
    : `${subject} would be changed on its next write.`;
  const changed: Finding = { code: "rule-changes-object", severity: "info", target, message, fields };
  const refusal = await refusalOf(scene, reached);
  if (refusal === undefined) return [changed];
  return [
    changed,
    {
      code: "mutation-refused",
      severity: "warning",
      target,
      message: `The cluster refuses what the rules would make of ${subject}: ${refusal}`,
    },
  ];
}
