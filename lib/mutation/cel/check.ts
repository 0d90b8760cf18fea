import type { TextFault } from "@/lib/mutation/fault";
import { limits } from "@/lib/mutation/limits";
import { environment } from "./environment";
import { childrenOf, type Node, type Parsed } from "./syntax";

const typesAndPackages = "bool bytes double int list map null_type string type uint google strings".split(" ");

function isFunction(name: string): boolean {
  const isOperator = !/^[a-z]/i.test(name);
  return isOperator || [name, `strings.${name}`].some((full) => environment.funcs.find(full) !== undefined);
}

/** The first thing that would go wrong on every object: a name that means nothing, or loops nested too deep. */
export function checkExpression({ expr, sourceInfo }: Parsed, variables: string[]): TextFault | undefined {
  function* faultsIn(node: Node, names: string[], loops: number): Generator<TextFault> {
    const at = sourceInfo?.positions[String(node.id)] ?? 0;
    const kind = node.exprKind;
    if (kind.case === "identExpr" && !names.includes(kind.value.name)) {
      yield { at, fault: `there is no variable "${kind.value.name}". Use one of: ${variables.join(", ")}.` };
    }
    if (kind.case === "callExpr" && !isFunction(kind.value.function)) {
      yield { at, fault: `there is no function "${kind.value.function}" that takes these arguments.` };
    }
    const loop = kind.case === "comprehensionExpr" ? kind.value : undefined;
    if (loop && loops === limits.comprehensionDepth) {
      yield { at, fault: `all, exists, map and filter nest at most ${limits.comprehensionDepth} deep.` };
    }
    for (const child of childrenOf(node)) {
      if (!loop || child === loop.iterRange) yield* faultsIn(child, names, loops);
      else yield* faultsIn(child, [...names, loop.iterVar, loop.accuVar], loops + 1);
    }
  }
  const [first] = faultsIn(expr, [...variables, ...typesAndPackages], 0);
  return first;
}
