import pMap from "p-map";
import { isRefusal } from "@/lib/cluster/error";
import { dryRun } from "@/lib/cluster/write";
import { diffObjects } from "@/lib/diff/diff";
import { withField } from "@/lib/kube/field-path";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { isSecret, maskSecret } from "@/lib/kube/masking";
import { annotationsOf, controllerOf, isTerminating, labelsOf, withoutServerFields } from "@/lib/kube/metadata";
import { apiVersionOf } from "@/lib/kube/resource";
import { describeTarget, isKind, targetOfObject, type Target } from "@/lib/kube/target";
import { ruleGroup, ruleKind } from "@/lib/mutation/definition";
import { mutatedBy, withoutMarker } from "@/lib/mutation/marker";
import { builtInKinds, mayMatch, mutate, type Mutated } from "@/lib/mutation/mutate";
import { describeFault, parseRule, type Rule } from "@/lib/mutation/rule";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps, type Step } from "@/lib/plan/plan";
import { viewField } from "@/lib/plan/view";
import { listAfter } from "./after";
import type { Check, Scene } from "./check";
import { listRules, mutationContext, ruleSetOf } from "./rules";

const mostListed = 200;
const question = "which objects a mutation rule reaches";

type Reached = { target: Target; live: JsonObject; then: Mutated; now: Mutated };

const isPod = (target: Target): boolean => isKind(target, "", "Pod");

/** The live objects of the kinds that the rules name. One Pod stands for all those of its controller. */
async function objectsOfKinds({ cluster, reads }: Scene, rules: Rule[]): Promise<JsonObject[]> {
  const { resources } = await cluster.discovery.catalog();
  const isBuiltIn = builtInKinds(resources);
  const named = resources.filter(
    (resource) =>
      resource.verbs.includes("list") &&
      rules.some((rule) => mayMatch(rule, { apiVersion: apiVersionOf(resource), kind: resource.kind }, isBuiltIn)),
  );
  const lists = new Set(named.map(({ group, kind }) => reads.list(group, kind, undefined)));
  const objects = (await Promise.all(lists)).flat().filter((object) => !isTerminating(object));
  const standsFor = (object: JsonObject): unknown => (object.kind === "Pod" && controllerOf(object)?.uid) || object;
  // Whether a rule would change a real value would confirm a guess at it, so a Secret gets values that match none.
  const unguessable = (object: JsonObject): JsonObject =>
    isSecret(targetOfObject(object)) ? maskSecret(object, () => crypto.randomUUID()) : object;
  return [...new Map(objects.map((object) => [standsFor(object), unguessable(object)])).values()];
}

/** A Pod is mutated only when it is made, so the dry run makes one like it. Others are updated, unless a controller does that. */
async function refusalOf({ cluster }: Scene, { target, live, now: { object } }: Reached): Promise<string | undefined> {
  if (isSecret(target) || (!isPod(target) && controllerOf(live))) return undefined;
  const metadata = {
    generateName: "countersign-",
    namespace: target.namespace,
    labels: labelsOf(object),
    annotations: annotationsOf(object),
  };
  try {
    await dryRun(
      cluster,
      isPod(target)
        ? { verb: "create", target, body: { ...withoutServerFields(object), metadata } }
        : { verb: "put", target, body: withField(object, ["metadata", "resourceVersion"], undefined) },
    );
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return error.status === 404 || error.status === 409 ? undefined : error.message;
  }
}

async function findingsOf(scene: Scene, reached: Reached): Promise<Finding[]> {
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

/** What a rule's earlier work left in an object cannot be told apart from its manifest, so there is no diff to give. */
function earlierWork(objects: JsonObject[], names: string[]): Finding[] {
  return objects.flatMap((object) => {
    const [target, by] = [targetOfObject(object), mutatedBy(object).filter((name) => names.includes(name))];
    if (by.length === 0 || controllerOf(object)) return [];
    const message = `${describeTarget(target)} was mutated by ${by.join(" and ")}. Its stack's next apply will redo those fields, or drop them.`;
    return { code: "rule-changed-object", severity: "info", target, message } as const;
  });
}

/** An edit can break a rule too, and the cluster's schema would let it. */
function faultsOf({ target, after }: Step): Finding[] {
  const parsed = after && isKind(target, ruleGroup, ruleKind) ? parseRule(after) : undefined;
  if (!parsed || "rule" in parsed) return [];
  return parsed.faults.map((fault) => ({
    code: "invalid-rule",
    severity: "blocker",
    target,
    message: `Rule ${target.name}, ${describeFault(fault)}`,
  }));
}

export const ruleReachCheck: Check = {
  question,
  async run(scene) {
    const names = writingSteps(scene).flatMap(({ target }) => (isKind(target, ruleGroup, ruleKind) ? target.name : []));
    if (names.length === 0) return [];
    const faults = writingSteps(scene).flatMap(faultsOf);
    if (faults.length > 0) return faults;
    const [before, after] = [
      ruleSetOf(await listRules(scene.reads)).rules,
      ruleSetOf(await listAfter(scene, ruleGroup, ruleKind, undefined)).rules,
    ];
    const objects = await objectsOfKinds(
      scene,
      [...before, ...after].filter(({ name }) => names.includes(name)),
    );

    const reached: Reached[] = [];
    for (const live of objects) {
      const target = targetOfObject(live);
      const context = await mutationContext(scene, target.namespace);
      const [then, now] = [mutate(live, before, context), mutate(live, after, context)];
      const differs = now.error ? !then.error : !jsonEqual(withoutMarker(then.object), withoutMarker(now.object));
      if (differs) reached.push({ target, live, then, now });
    }
    const listed = await pMap(reached.slice(0, mostListed), (one) => findingsOf(scene, one), { concurrency: 8 });
    const message = `The rules would change ${reached.length} objects. Only the first ${mostListed} are listed and dry-run.`;
    const rest: Finding[] =
      reached.length > mostListed ? [{ code: "check-failed", severity: "warning", check: question, message }] : [];
    return [...listed.flat(), ...earlierWork(objects, names).slice(0, mostListed), ...rest];
  },
};
