import { isCelError, plan, type CelValue } from "@bufbuild/cel";
import type { Json } from "@/lib/kube/json";
import { RuleFailure, type TextFault } from "@/lib/mutation/fault";
import { spend, type Budget } from "@/lib/mutation/limits";
import { checkExpression } from "./check";
import { chargedTo, environment, loopFunction } from "./environment";
import { childrenOf, parseExpression, type Node } from "./syntax";
import { fromCel, hiddenValueUsed } from "./values";

export type Scope = { variables: Record<string, CelValue>; budget: Budget };
export type Expression = (scope: Scope) => Json;

const longestQuote = 200;

function shorten(text: string): string {
  return text.length > longestQuote ? `${text.slice(0, longestQuote).toWellFormed()}…` : text;
}

function paidRange(range: Node, steps: number): Node {
  const constantKind = { case: "int64Value", value: BigInt(steps) } as const;
  const price: Node = {
    ...range,
    exprKind: { case: "constExpr", value: { $typeName: "cel.expr.Constant", constantKind } },
  };
  const call = { $typeName: "cel.expr.Expr.Call" as const, function: loopFunction, args: [range, price] };
  return { ...range, exprKind: { case: "callExpr", value: call } };
}

/** Makes each comprehension pay for its rounds. Returns the number of nodes. */
function meterLoops(node: Node): number {
  const size = childrenOf(node).reduce((sum, child) => sum + meterLoops(child), 1);
  const loop = node.exprKind.case === "comprehensionExpr" ? node.exprKind.value : undefined;
  if (loop?.iterRange) loop.iterRange = paidRange(loop.iterRange, size);
  return size;
}

export function compileExpression(source: string, variables: string[]): Expression | TextFault {
  const parsed = parseExpression(source);
  if ("fault" in parsed) return parsed;
  const fault = checkExpression(parsed, variables);
  if (fault) return fault;
  const size = meterLoops(parsed.expr);
  const evaluate = plan(environment, parsed);
  return ({ variables, budget }) => {
    const result = chargedTo(budget, () => evaluate(variables));
    // Also ends a run whose budget ran out inside `||` or `exists`, which swallow errors.
    spend(budget, size);
    if (!isCelError(result)) return fromCel(result, budget);
    if (/overload.*\btype\b/.test(result.message) && !source.includes("type(")) throw hiddenValueUsed();
    throw new RuleFailure(`The expression "${shorten(source.trim())}" failed: ${shorten(result.message)}.`);
  };
}
