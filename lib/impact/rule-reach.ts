import pMap from "p-map";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { isSecret, maskSecret } from "@/lib/kube/masking";
import { controllerOf, isTerminating } from "@/lib/kube/metadata";
import { apiVersionOf } from "@/lib/kube/resource";
import { describeTarget, isKind, targetOfObject } from "@/lib/kube/target";
import { ruleGroup, ruleKind } from "@/lib/mutation/definition";
import { builtInKinds, mayMatch } from "@/lib/mutation/kinds";
import { mutatedBy, withoutMarker } from "@/lib/mutation/marker";
import { mutate } from "@/lib/mutation/mutate";
import { ruleFaults } from "@/lib/mutation/read-rules";
import type { Rule } from "@/lib/mutation/rule";
import type { Finding } from "@/lib/plan/finding";
import { writingSteps } from "@/lib/plan/plan";
import { listAfter } from "./after";
import type { Check, Scene } from "./check";
import { findingsOf, type Reached } from "./reached-object";
import { listRules, mutationContext, ruleSetOf } from "./rules";

const mostListed = 200;
const question = "which objects a mutation rule reaches";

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

/** What a rule's earlier work left in an object cannot be told apart from its manifest, so there is no diff to give. */
function earlierWork(objects: JsonObject[], names: string[]): Finding[] {
  return objects.flatMap((object) => {
    const [target, by] = [targetOfObject(object), mutatedBy(object).filter((name) => names.includes(name))];
    if (by.length === 0 || controllerOf(object)) return [];
    const message = `${describeTarget(target)} was mutated by ${by.join(" and ")}. Its stack's next apply will redo those fields, or drop them.`;
    return { code: "rule-changed-object", severity: "info", target, message } as const;
  });
}

export const ruleReachCheck: Check = {
  question,
  async run(scene) {
    const names = writingSteps(scene).flatMap(({ target }) => (isKind(target, ruleGroup, ruleKind) ? target.name : []));
    if (names.length === 0) return [];
    // An edit can break a rule too, and the cluster's schema would let it.
    const faults = writingSteps(scene).flatMap(({ target, after }) =>
      after ? ruleFaults(after, () => ({ target })) : [],
    );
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
