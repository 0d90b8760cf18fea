import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import { applyRule } from "./apply";
import { RuleFailure } from "./fault";
import { limits, spend } from "./limits";
import { mutatedBy, withMarker } from "./marker";
import { mismatch } from "./match";
import type { Rule } from "./rule";
import type { Run } from "./run";

/** One rule's part in one pass. `after` is `before` itself if the rule changed nothing. */
export type Turn = { rule: Rule; before: JsonObject; after: JsonObject; mismatch?: string };

/** The last of `passes` changed nothing, unless there is a failure. */
export type Passes = { passes: Turn[][]; object: JsonObject; failure?: Failure };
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
  if (jsonEqual(before, after)) return { rule, before, after: before };
  const { length } = stringifyJson(after);
  spend(run.budget, length / 256);
  if (length > limits.resultLength) throw new RuleFailure("The result is larger than the limit of 3 MiB.");
  return { rule, before, after };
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
            : { rules: [rule], reason: error.message, error: `Rule ${rule.name} failed. ${error.message}` };
        return { passes: [...passes, turns], object: input, failure };
      }
    }
    passes.push(turns);
    if (jsonEqual(start, object)) return { passes, object: start };
    // Marked now and not at the end, so that a rule that looks at labels has seen all that a second run would.
    object = withMarker(
      object,
      changed(turns).map(({ rule }) => rule.name),
    );
  }
  return { passes, object: input, failure: unsettled(passes, "") };
}
