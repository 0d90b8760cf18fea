import { printFieldPath, valueAt } from "@/lib/kube/field-path";
import { jsonEqual, type Json, type JsonObject } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import { isSecret } from "@/lib/kube/masking";
import { describeTarget, targetKey } from "@/lib/kube/target";
import { findingKey, type Finding } from "./finding";
import { isRemoval, type Draft, type Field, type Step } from "./plan";

type Comparable = Pick<Draft, "steps" | "findings">;

/** Whether the object already has the field's new value. */
export function fieldInPlace(field: Field, object: JsonObject | undefined): boolean {
  return field.deferred === true || field.reordered === true || jsonEqual(valueAt(object, field.at), field.after);
}

function fieldDifferences(reviewed: Step, fresh: Step): string[] {
  const show = (value: Json | undefined): string => {
    if (value === undefined) return "unset";
    const text = stringifyJson(value);
    return isSecret(reviewed.target) || text.length > 80 ? "another value" : text;
  };
  const unmatched = new Map(reviewed.fields.map((field) => [printFieldPath(field.at), field]));
  const differences = fresh.fields.flatMap((now) => {
    const path = printFieldPath(now.at);
    const then = unmatched.get(path);
    unmatched.delete(path);
    if (!then) return [`${path} would change too`];
    if (!(then.autoscaled && now.autoscaled) && !jsonEqual(then.before, now.before)) {
      return [`${path} is now ${show(now.before)}, and was ${show(then.before)} when reviewed`];
    }
    if (!then.deferred && !jsonEqual(then.after, now.after)) {
      return [`${path} would become ${show(now.after)}, not ${show(then.after)} as reviewed`];
    }
    return [];
  });
  const dropped = [...unmatched].filter(([, field]) => !fieldInPlace(field, fresh.after));
  return [...differences, ...dropped.map(([path]) => `${path} would no longer get the reviewed value`)];
}

function stepDifferences(reviewed: Step, fresh: Step | undefined): string[] {
  if (!fresh) return isRemoval(reviewed.effect) ? [] : ["it is no longer part of the plan"];
  if (fresh.basis?.uid !== reviewed.basis?.uid) {
    if (!reviewed.basis) return ["it has been created since the review"];
    return [fresh.basis ? "it has been deleted and created again since the review" : "it has been deleted"];
  }
  // A result that is already in place on the same object counts as done.
  if (fresh.effect !== reviewed.effect && fresh.effect !== "unchanged") {
    return [`the step is now "${fresh.effect}", and was "${reviewed.effect}" when reviewed`];
  }
  return fieldDifferences(reviewed, fresh);
}

function newFindings(reviewed: Comparable, fresh: Comparable): Finding[] {
  const known = new Set(reviewed.findings.map(findingKey));
  const removals = new Set(
    reviewed.steps.filter(({ effect }) => isRemoval(effect)).map(({ target }) => targetKey(target)),
  );
  const alreadyGone = ({ code, target }: Finding): boolean =>
    code === "not-found" && target !== undefined && removals.has(targetKey(target));
  return fresh.findings.filter(
    (finding) =>
      !alreadyGone(finding) &&
      (finding.severity === "blocker" || (finding.severity === "warning" && !known.has(findingKey(finding)))),
  );
}

/**
 * How a fresh plan departs from the reviewed one, in words. None means that it may be written. The words go to
 * everyone who sees the change, so they hold no Secret's value, and nothing of an object that was not reviewed.
 */
export function planDifferences(reviewed: Comparable, fresh: Comparable): string[] {
  const freshSteps = new Map(fresh.steps.map((step) => [targetKey(step.target), step]));
  const reviewedKeys = new Set(reviewed.steps.map(({ target }) => targetKey(target)));
  const added = [...freshSteps].filter(([key, { effect }]) => !reviewedKeys.has(key) && effect !== "unchanged");
  return [
    ...reviewed.steps.flatMap((step) =>
      stepDifferences(step, freshSteps.get(targetKey(step.target))).map(
        (text) => `${describeTarget(step.target)}: ${text}.`,
      ),
    ),
    ...(added.length > 0 ? [`The plan now writes to ${added.length} more than the reviewed objects.`] : []),
    ...new Set(newFindings(reviewed, fresh).map(({ severity, code }) => `There is a new ${severity}: ${code}.`)),
  ];
}
