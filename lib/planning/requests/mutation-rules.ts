import { findResource } from "@/lib/cluster/cluster";
import { ownerOf } from "@/lib/cluster/owner";
import { readObject } from "@/lib/cluster/read";
import { diffObjects } from "@/lib/diff/diff";
import type { Intent, IntentOf } from "@/lib/intents/intent";
import { stackName } from "@/lib/intents/stack";
import { missingItem, withField, type FieldPath } from "@/lib/kube/field-path";
import type { JsonObject } from "@/lib/kube/json";
import { nameOf, withoutServerFields } from "@/lib/kube/metadata";
import { describeTarget, targetOfObject } from "@/lib/kube/target";
import type { ManifestFile } from "@/lib/kube/manifest";
import { printDocument, printManifests } from "@/lib/manifests/print";
import { ruleApiVersion, ruleDefinition, ruleGroup, ruleKind, rulePlural } from "@/lib/mutation/definition";
import { rulesAmong } from "@/lib/manifests/read-rules";
import { blocked, onlyStep, reviewedOperation, type Planning, type Preview } from "@/lib/planning/preview/planning";
import { previewOperation, withObject } from "@/lib/planning/preview/preview";
import { previewApply } from "@/lib/planning/stacks/preview-apply";
import { maskTextOnThread, mergeOnThread, readOnThread } from "@/lib/runtime/manifest-thread";
import type { Done, Inverse, RequestKind } from "./kind";

/** Where the object has something under `spec` that the new one lacks. The dry run puts defaults back. */
function leftOut(live: JsonObject, object: JsonObject): FieldPath[] {
  const gone = diffObjects({ spec: live.spec }, { spec: object.spec }).filter(({ after }) => after === undefined);
  return gone.map(({ at }) => missingItem(object, at) ?? at);
}

function inStack(planning: Planning, live: JsonObject): Preview | undefined {
  const [target, stack] = [targetOfObject(live), ownerOf(live, planning.cluster.name)];
  if (!stack) return undefined;
  const message = `${describeTarget(target)} belongs to the stack ${stackName(stack)}. Change it there.`;
  return blocked("owned-by-other-stack", message, target);
}

/** Writes one of Countersign's own objects, in no stack. With `wholeSpec`, what others added to its spec goes too. */
export async function previewOwnObject(planning: Planning, object: JsonObject, wholeSpec = false): Promise<Preview> {
  const target = targetOfObject(object);
  planning.authorise(target);
  const live = await readObject(planning.cluster, target);
  const refusal = live && inStack(planning, live);
  if (refusal) return refusal;
  const remove = live && wholeSpec ? leftOut(live, object) : undefined;
  const { steps, findings } = await previewApply(planning, target, { verb: "apply", object, takeOver: true, remove });
  return { steps, findings };
}

export const mutationInstall: RequestKind<"mutation-install"> = {
  async plan(planning) {
    return { title: "Install the MutationRule CRD", ...(await previewOwnObject(planning, ruleDefinition)) };
  },
  inverse: () => ({
    why: "Removing the CRD would delete every mutation rule. If that is wanted, request its deletion.",
  }),
};

type RuleApply = IntentOf<"mutation-rule-apply">;

const asFiles = (content: string): ManifestFile[] => [{ path: "", content }];

async function ruleIn(files: ManifestFile[]): Promise<{ object: JsonObject } | Preview> {
  const { manifests, findings } = rulesAmong(await readOnThread(files));
  if (findings.length > 0) return { steps: [], findings };
  const [manifest, ...others] = manifests;
  if (!manifest || others.length > 0) return blocked("invalid-rule", "Give exactly one rule. Several go in a stack.");
  return { object: withField(manifest.object, ["metadata", "namespace"], undefined) };
}

/** A rule is written whole, so a text that was taken from it earlier would undo whatever was done to it since. */
async function withLaterWork(
  planning: Planning,
  { rule, original }: RuleApply,
  object: JsonObject,
): Promise<{ object: JsonObject } | Preview> {
  if (original === undefined) return { object };
  const target = targetOfObject(object);
  // What was reviewed is not merged again. If it would undo something by now, its diff differs and the change is stale.
  const reviewed = reviewedOperation(planning, target);
  if (reviewed?.verb === "apply") return { object: reviewed.object };
  planning.authorise(target);
  const live = await readObject(planning.cluster, target);
  const now = live ? printManifests([withoutServerFields(live)]) : "";
  if (now === original) return { object };
  const conflict = (what: string): Preview => {
    const message = `Since this request was begun, the rule ${target.name} has been ${what}. Settle that in the editor.`;
    return blocked("edit-conflict", message, target);
  };
  if (!live) return conflict("deleted");
  if (original === "") return conflict("created by someone else");
  const { files, conflicted } = await mergeOnThread(asFiles(original), asFiles(rule), asFiles(now));
  return conflicted.length > 0 ? conflict("changed in the same lines") : ruleIn(files);
}

function ruleBack({ cluster }: Intent, { step }: Done): Inverse {
  return {
    intent: step.before
      ? { type: "mutation-rule-apply", cluster, rule: printDocument(step.before) }
      : { type: "mutation-rule-delete", cluster, name: step.target.name },
    note: "Objects that were written meanwhile stay as they are.",
  };
}

async function ruleToWrite(planning: Planning, intent: RuleApply): Promise<{ object: JsonObject } | Preview> {
  const typed = await ruleIn(asFiles(intent.rule));
  if (!("object" in typed)) return typed;
  if (!(await findResource(planning.cluster, { apiVersion: ruleApiVersion, kind: ruleKind })))
    return blocked("unknown-kind", `The cluster ${planning.cluster.name} has no ${ruleKind} CRD. Install it first.`);
  return withLaterWork(planning, intent, typed.object);
}

export const ruleApply: RequestKind<"mutation-rule-apply"> = {
  async plan(planning, intent) {
    const rule = await ruleToWrite(planning, intent);
    if (!("object" in rule)) return { title: "Write a mutation rule", ...rule };
    const preview = await previewOwnObject(planning, rule.object, true);
    const verb = onlyStep(preview)?.effect === "create" ? "Create" : "Edit";
    return { ...preview, title: `${verb} mutation rule ${nameOf(rule.object)}` };
  },
  inverse: ruleBack,
  // What is given as a rule may be the wrong file.
  async mask({ rule, original, ...intent }) {
    return { ...intent, rule: await maskTextOnThread(rule), original: original && (await maskTextOnThread(original)) };
  },
  // A rule that was accepted has masks only in its comments.
  unmask: (intent) => intent,
};

export const ruleDelete: RequestKind<"mutation-rule-delete"> = {
  async plan(planning, { name }) {
    const preview = await withObject(
      planning,
      { kind: `${rulePlural}.${ruleGroup}`, name },
      ({ target, live }) => inStack(planning, live) ?? previewOperation(planning, target, { verb: "delete" }, live),
    );
    return { ...preview, title: `Delete mutation rule ${name}` };
  },
  inverse: ruleBack,
};
