import { parse } from "@bufbuild/cel";
import { z } from "zod";
import type { TextFault } from "@/lib/mutation/fault";
import { limits } from "@/lib/mutation/limits";

export type Parsed = ReturnType<typeof parse>;
export type Node = Parsed["expr"];

const quoted = (mark: string): string => `[rR][bB]?${mark}.*?${mark}|${mark}(?:\\\\.|[^\\\\])*?${mark}`;
const textOrBracket = [...['"""', "'''", '"', "'"].map(quoted), "//[^\\n]*", "[()[\\]{}]"].join("|");

/** The brackets of CEL source, without those in its strings and comments. */
export function* bracketsOf(source: string): Generator<{ at: number; bracket: string }> {
  for (const { 0: found, index } of source.matchAll(new RegExp(textOrBracket, "gs"))) {
    if (found.length === 1) yield { at: index, bracket: found };
  }
}

const parseError = z.object({
  rawMessage: z.string(),
  location: z.object({ start: z.object({ offset: z.number() }) }),
});

export function parseExpression(source: string): Parsed | TextFault {
  const { expressionLength, bracketDepth } = limits;
  if (source.length > expressionLength) {
    return { at: expressionLength, fault: `an expression has at most ${expressionLength} characters.` };
  }
  if (source.trim() === "") return { at: 0, fault: "the expression is empty." };
  let depth = 0;
  for (const { at, bracket } of bracketsOf(source)) {
    depth += "([{".includes(bracket) ? 1 : -1;
    if (depth > bracketDepth) return { at, fault: `brackets nest at most ${bracketDepth} deep.` };
  }
  try {
    return parse(source);
  } catch (error) {
    const { data } = parseError.safeParse(error);
    const cause = data?.rawMessage ?? (error instanceof Error ? error.message : String(error));
    return { at: data?.location.start.offset ?? 0, fault: `CEL syntax error: ${cause.replace(/\.$/, "")}.` };
  }
}

export function childrenOf({ exprKind: kind }: Node): Node[] {
  const children = (): (Node | undefined)[] => {
    switch (kind.case) {
      case "selectExpr":
        return [kind.value.operand];
      case "callExpr":
        return [kind.value.target, ...kind.value.args];
      case "listExpr":
        return kind.value.elements;
      case "structExpr":
        return kind.value.entries.flatMap(({ keyKind: key, value }) => [
          key.case === "mapKey" ? key.value : undefined,
          value,
        ]);
      case "comprehensionExpr":
        return [
          kind.value.iterRange,
          kind.value.accuInit,
          kind.value.loopCondition,
          kind.value.loopStep,
          kind.value.result,
        ];
      default:
        return [];
    }
  };
  return children().filter((child) => child !== undefined);
}
