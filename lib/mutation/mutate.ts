import type { FieldPath } from "@/lib/kube/field-path";
import { jsonEqual, type JsonObject } from "@/lib/kube/json";
import { fieldsChanged, touches } from "./attribution";
import type { MutationContext } from "./context";
import { markerPaths, withoutMarker } from "./marker";
import { changed, runPasses, type Turn } from "./passes";
import { patchBetween, type Operation } from "./patch";
import type { Rule } from "./rule";
import { startRun } from "./run";
import { traceOf, traceOfFailure, type Trace } from "./trace";

export type Mutated = {
  /** The input itself if nothing changed or a rule failed. Otherwise it shares its unchanged parts with the input. */
  object: JsonObject;
  patch: Operation[];
  /** In the order in which the rules run. Worked out when first read, since plans and admission never read it. */
  readonly trace: Trace[];
  error?: string;
  /** The rules that changed the field at a diff's path: at it, above it or inside it. The marker is due to them all. */
  rulesAt(path: FieldPath): string[];
};

function inOrder(rules: Rule[]): Rule[] {
  return rules.toSorted((a, b) => a.priority - b.priority || Number(a.name > b.name) - Number(a.name < b.name));
}

function attribute(before: JsonObject, after: JsonObject, turns: Turn[]): Mutated["rulesAt"] {
  let known: { net: FieldPath[]; writes: { name: string; fields: FieldPath[] }[] } | undefined;
  return (path) => {
    known ??= {
      net: fieldsChanged({ before, after }),
      writes: turns.map((turn) => ({ name: turn.rule.name, fields: [...fieldsChanged(turn), ...markerPaths] })),
    };
    if (!touches(known.net, path)) return [];
    return [...new Set(known.writes.filter(({ fields }) => touches(fields, path)).map(({ name }) => name))];
  };
}

function withTrace(result: Omit<Mutated, "trace">, make: () => Trace[]): Mutated {
  let trace: Trace[] | undefined;
  return {
    ...result,
    get trace() {
      return (trace ??= make());
    },
  };
}

/** Applies the rules until the object stops changing. Pure. */
export function mutate(input: JsonObject, rules: Rule[], context: MutationContext = {}): Mutated {
  const ordered = inOrder(rules);
  const { passes, object, failure } = runPasses(input, ordered, startRun(input, context));
  const untouched = { object: input, patch: [], rulesAt: () => [] };
  if (failure) return withTrace({ ...untouched, error: failure.error }, () => traceOfFailure(ordered, passes, failure));
  if (object === input || jsonEqual(withoutMarker(input), withoutMarker(object))) {
    return withTrace(untouched, () => traceOf(ordered, passes, []));
  }
  const kept = changed(passes.slice(0, -1).flat());
  const result = { object, patch: patchBetween(input, object), rulesAt: attribute(input, object, kept) };
  return withTrace(result, () => traceOf(ordered, passes, kept));
}
