import { conflictsIn, type Conflict } from "./conflicts";
import type { Failure, Turn } from "./passes";
import { patchBetween, type Operation } from "./patch";
import type { Rule } from "./rule";

export type Trace = {
  rule: string;
  outcome: "applied" | "unchanged" | "not-matched" | "failed";
  reason: string;
  /** What the rule did to the object as it found it, over all passes. */
  patch: Operation[];
};

const mostNotes = 5;

function notesOn(rule: Rule, conflicts: Conflict[]): string[] {
  const notes = conflicts.flatMap(({ field, earlier, later }) => {
    if (earlier === rule) return `The later rule ${later.name} sets ${field} to another value, and wins.`;
    return later === rule ? `It overrides ${earlier.name} at ${field}.` : [];
  });
  return [...new Set(notes)].slice(0, mostNotes);
}

/** `kept` are the turns whose changes count. */
export function traceOf(rules: Rule[], passes: Turn[][], kept: Turn[]): Trace[] {
  // There may be thousands of passes, and a conflict that lasts shows in the last.
  const conflicts = passes.filter((_, i) => i < 3 || i === passes.length - 1).flatMap(conflictsIn);
  return rules.map((rule, i): Trace => {
    const turns = passes.flatMap((pass) => pass[i] ?? []);
    const patch = kept.flatMap((turn) => (turn.rule === rule ? patchBetween(turn.before, turn.after) : []));
    const notes = notesOn(rule, conflicts);
    if (patch.length > 0) {
      return {
        rule: rule.name,
        outcome: "applied",
        reason: ["The rule changed the object.", ...notes].join(" "),
        patch,
      };
    }
    const reason = turns.every(({ mismatch }) => mismatch) ? turns.at(-1)?.mismatch : undefined;
    if (reason) return { rule: rule.name, outcome: "not-matched", reason, patch };
    return {
      rule: rule.name,
      outcome: "unchanged",
      reason: notes.join(" ") || "The rule matched, and found nothing to change.",
      patch,
    };
  });
}

/** Nothing was applied, so no rule says that it was. */
export function traceOfFailure(rules: Rule[], passes: Turn[][], failure: Failure): Trace[] {
  return rules.map((rule, i): Trace => {
    const entry = { rule: rule.name, patch: [] };
    if (failure.rules.includes(rule)) return { ...entry, outcome: "failed", reason: failure.reason };
    const turns = passes.flatMap((pass) => pass[i] ?? []);
    const reason = turns.every(({ mismatch }) => mismatch) ? turns.at(-1)?.mismatch : undefined;
    if (reason) return { ...entry, outcome: "not-matched", reason };
    return { ...entry, outcome: "unchanged", reason: "Another rule failed, so none is applied." };
  });
}
