import { reconcile } from "@/lib/diff/carry-over";
import type { IntentOf } from "@/lib/intents/intent";
import { dig, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { changedMask, isSecret, mask, namesSecret } from "@/lib/kube/masking";
import { applyMergePatch, mergePatchBetween } from "@/lib/kube/patch";
import { referencesOf } from "@/lib/kube/references";
import { describeTarget, type Target, targetKey, targetOfObject } from "@/lib/kube/target";
import type { Draft } from "@/lib/plan/plan";
import { holdsValues, secretPatch, withTrailingNewlines } from "@/lib/planning/preview/config-values";
import { asSeen, withConflicts } from "@/lib/planning/preview/others-work";
import {
  blocked,
  joinPreviews,
  type Planning,
  type Preview,
  previewEach,
  subjectOf,
} from "@/lib/planning/preview/planning";
import { previewOperation, withObject } from "@/lib/planning/preview/preview";
import { editBack } from "./edit";
import type { Done, Inverse, RequestKind } from "./kind";
import { restartOperation, whyNotRestartable } from "./restart";

/** Through a variable or a volume. A pull secret is read anew for each pull, and so needs no restart. */
function consumes(workload: JsonObject, config: Target): boolean {
  return referencesOf(workload, config.namespace).some(
    ({ target, as }) => as !== "pull secret" && targetKey(target) === targetKey(config),
  );
}

async function previewConsumerRestarts(planning: Planning, config: Target): Promise<Preview> {
  const lists = await Promise.all(
    ["Deployment", "StatefulSet", "DaemonSet"].map((kind) => planning.reads.list("apps", kind, config.namespace)),
  );
  async function previewRestart(live: JsonObject): Promise<Preview> {
    const target = targetOfObject(live);
    const why = whyNotRestartable(live);
    if (!why) return previewOperation(planning, target, restartOperation, live);
    const message = `${describeTarget(target)} uses ${describeTarget(config)}, and will not be restarted. ${why}`;
    return { steps: [], findings: [{ code: "not-restartable", severity: "warning", target, message }] };
  }
  const consumers = lists.flat().filter((workload) => consumes(workload, config));
  return previewEach(consumers, previewRestart);
}

const removing = (keys: string[]): JsonObject => Object.fromEntries(keys.map((key) => [key, null]));

async function planSetConfig(planning: Planning, intent: IntentOf<"set-config">): Promise<Draft> {
  const { set = {}, remove = [], base } = intent;
  let comparedSecrets: Draft["comparedSecrets"];
  const preview = await withObject(planning, intent, async (located) => {
    const { target, live } = located;
    const name = describeTarget(target);
    if (!holdsValues(target))
      return blocked("not-configuration", `${name} is neither a ConfigMap nor a Secret. Edit it instead.`, target);
    if (dig(live, "immutable") === true)
      return blocked("immutable-field", `${name} is immutable. Make a new one under another name.`, target);

    const values = { ...set, ...removing(remove) };
    const secret = isSecret(target) ? secretPatch(located, { stringData: values }) : undefined;
    comparedSecrets = secret?.comparedSecrets;
    if (secret?.findings.length) return { steps: [], findings: secret.findings };
    // A ConfigMap holds each key under `data` or under `binaryData`, never both.
    const asked = secret?.patch ?? { data: values, binaryData: removing(Object.keys(values)) };
    const { object, conflicts } = reconcile(asSeen(located, base), applyMergePatch(live, asked), live);
    const data = Object.keys(objectAt(asked, "data")).map((key) => [key, dig(object, "data", key) ?? null]);
    const patch = { ...asked, data: Object.fromEntries(data) };
    const previewed = await previewOperation(planning, target, { verb: "patch", patch }, live);
    const checked = withTrailingNewlines(secret ? { stringData: set } : { data: set }, previewed);
    const written = withConflicts(planning, located, { base, conflicts }, checked);
    return intent.restartConsumers ? joinPreviews([written, await previewConsumerRestarts(planning, target)]) : written;
  });
  const keys = [...new Set([...Object.keys(set), ...remove])];
  const what = keys.length > 2 ? `${keys.length} keys` : keys.join(" and ");
  const restarts = preview.steps.length > 1 ? ", and restart what uses it" : "";
  return { ...preview, comparedSecrets, title: `Change ${what} in ${subjectOf(preview, intent)}${restarts}` };
}

/** Undefined for bytes that `set-config` cannot carry. */
function textOfSecret(base64: string): string | undefined {
  const text = Buffer.from(base64, "base64").toString();
  return Buffer.from(text).toString("base64") === base64 && text !== mask && text !== changedMask ? text : undefined;
}

function setConfigBack(intent: IntentOf<"set-config">, { written, live }: Done): Inverse {
  const step = written.find(({ target }) => holdsValues(target));
  if (!step) return { why: "No value changed, and a restart cannot be undone." };
  const { target, before, after } = step;
  const changed = (section: string): string[] =>
    Object.keys(mergePatchBetween(objectAt(after, section), objectAt(before, section)));
  const set: [string, string][] = [];
  const remove: string[] = [];
  for (const key of new Set([...changed("data"), ...changed("binaryData")])) {
    const stored = textAt(before, "data", key);
    const text = stored !== undefined && isSecret(target) ? textOfSecret(stored) : stored;
    if (text !== undefined) set.push([key, text]);
    else if ((stored ?? textAt(before, "binaryData", key)) === undefined) remove.push(key);
    else {
      const note = `The earlier value of ${key} is not text, so this is an edit, which restarts nothing.`;
      return { intent: editBack(intent.cluster, step, step === written[0] ? live : undefined), note };
    }
  }
  return { intent: { ...intent, set: Object.fromEntries(set), remove } };
}

export const setConfig: RequestKind<"set-config"> = {
  plan: planSetConfig,
  inverse: setConfigBack,
  mask(intent) {
    if (!intent.set || !namesSecret(intent.kind)) return intent;
    return { ...intent, set: Object.fromEntries(Object.keys(intent.set).map((key) => [key, mask])) };
  },
  unmask(intent, { intent: { set: asked = {} } }) {
    const values = Object.entries(intent.set ?? {}).map(([key, value]) => [
      key,
      value === mask ? (textAt(asked, key) ?? value) : value,
    ]);
    return { ...intent, set: intent.set && Object.fromEntries(values) };
  },
};
