import type { IntentOf } from "@/lib/intents/intent";
import { dig, type JsonObject } from "@/lib/kube/json";
import { isSecret } from "@/lib/kube/masking";
import { describeTarget, isKind } from "@/lib/kube/target";
import type { Draft } from "@/lib/plan/plan";
import { previewConsumerRestarts } from "./consumers";
import { withObject } from "./locate";
import { blocked, joinPreviews, subjectOf, type Planning } from "./planning";
import { previewOperation } from "./preview";
import { secretPatch } from "./secret-patch";

const removing = (keys: string[]): JsonObject => Object.fromEntries(keys.map((key) => [key, null]));

export async function planSetConfig(planning: Planning, intent: IntentOf<"set-config">): Promise<Draft> {
  const { set = {}, remove = [] } = intent;
  let comparedSecrets: Draft["comparedSecrets"];
  const preview = await withObject(planning, intent, async (located) => {
    const { target, live } = located;
    if (!isSecret(target) && !isKind(target, "", "ConfigMap"))
      return blocked(
        "not-configuration",
        `${describeTarget(target)} is neither a ConfigMap nor a Secret. Edit it instead.`,
        target,
      );
    if (dig(live, "immutable") === true)
      return blocked(
        "immutable-field",
        `${describeTarget(target)} is immutable. Make a new one under another name.`,
        target,
      );

    const values = { ...set, ...removing(remove) };
    const secret = isSecret(target) ? secretPatch(located, { stringData: values }) : undefined;
    comparedSecrets = secret?.comparedSecrets;
    if (secret?.findings.length) return { steps: [], findings: secret.findings };
    // A ConfigMap holds each key under `data` or under `binaryData`, never both.
    const patch = secret?.patch ?? { data: values, binaryData: removing(Object.keys(values)) };
    const written = await previewOperation(planning, target, { verb: "patch", patch }, live);
    return intent.restartConsumers ? joinPreviews([written, await previewConsumerRestarts(planning, target)]) : written;
  });
  const keys = [...new Set([...Object.keys(set), ...remove])];
  const what = keys.length > 2 ? `${keys.length} keys` : keys.join(" and ");
  const restarts = preview.steps.length > 1 ? ", and restart what uses it" : "";
  return { ...preview, comparedSecrets, title: `Change ${what} in ${subjectOf(preview, intent)}${restarts}` };
}
