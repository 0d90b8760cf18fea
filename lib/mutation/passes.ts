import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import { applyRule } from "./apply";
import { RuleFailure } from "./fault";
import { limits } from "./limits";
import { mutatedBy, withMarker } from "./marker";
import { mismatch } from "./match";
import type { Rule } from "./rule";
import type { Run } from "./run";

/** One rule's part in one pass. `after` is `before` itself if the rule changed nothing. */
export type Turn = { rule: Rule; before: JsonObject; after: JsonObject; mismatch?: string };

/** The last of `passes` changed nothing, unless there is a failure. */
type Passes = { passes: Turn[][]; object: JsonObject; failure?: Failure };
export type Failure = { rules: Rule[]; reason: string; error: string };

const guardAdvice = "Add a guard, such as a condition or a test of value, so that a second pass finds nothing to do.";

export function changed(turns: Turn[]): Turn[] {
  return turns.filter(({ before, after }) => before !== after);
}

function unsettled(passes: Turn[][], limit: string): Failure {
  const rules = changed(passes.at(-1) ?? []).map(({ rule }) => rule);
  const names = rules.map(({ name }) => name).join(", ");
  const reason = `The object still changes after ${passes.length} passes${limit}. ${guardAdvice}`;
  return {
    rules,
    reason,
    error: `${rules.length > 1 ? `Rules ${names} do` : `Rule ${names} does`} not settle. ${reason}`,
  };
}

function takeTurn(rule: Rule, before: JsonObject, run: Run, stored: JsonObject | undefined): Turn {
  const reason = mismatch(rule, before, run);
  if (reason) return { rule, before, after: before, mismatch: reason };
  const after = applyRule(before, rule, run, stored);
  return { rule, before, after: jsonEqual(before, after) ? before : after };
}

function failureOf(rule: Rule, reason: string): Failure {
  return { rules: [rule], reason, error: `Rule ${rule.name} failed. ${reason}` };
}

/** Measured once a pass. Until then, the budget bounds what rules can add. */
function oversize(object: JsonObject, turns: Turn[], { budget }: Run): Failure | undefined {
  const { length } = stringifyJson(object);
  budget.steps -= length / 256;
  if (length <= limits.resultLength) return undefined;
  const first = changed(turns).find(({ after }) => stringifyJson(after).length > limits.resultLength);
  return first && failureOf(first.rule, "The result is larger than the limit of 3 MiB.");
}

export function runPasses(input: JsonObject, rules: Rule[], run: Run): Passes {
  const mostPasses = rules.reduce((sum, { mutations }) => sum + mutations.length, 1);
  const passes: Turn[][] = [];
  let object = input;
  while (passes.length < mostPasses) {
    const start = object;
    const appliedBefore = new Set(mutatedBy(start));
    const turns: Turn[] = [];
    for (const rule of rules) {
      try {
        const turn = takeTurn(rule, object, run, appliedBefore.has(rule.name) ? start : undefined);
        turns.push(turn);
        object = turn.after;
      } catch (error) {
        if (!(error instanceof RuleFailure)) throw error;
        // After so many passes the budget went on a rule that never settles, not on the one that met its end.
        const failure =
          run.budget.steps < 0 && passes.length > 3
            ? unsettled(passes, ", which is all the work that one object may take")
            : failureOf(rule, error.message);
        return { passes: [...passes, turns], object: input, failure };
      }
    }
    passes.push(turns);
    if (jsonEqual(start, object)) return { passes, object: start };
    const failure = oversize(object, turns, run);
    if (failure) return { passes, object: input, failure };
    // Marked now and not at the end, so that a rule that looks at labels has seen all that a second run would.
    object = withMarker(
      object,
      changed(turns).map(({ rule }) => rule.name),
    );
  }
  return { passes, object: input, failure: unsettled(passes, "") };
}
