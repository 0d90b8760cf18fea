import {
  celEnv,
  celFunc,
  celList,
  celMethod,
  CelScalar,
  isCelError,
  isCelList,
  isCelMap,
  type CelFunc,
  type CelValue,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { spend, type Budget } from "@/lib/mutation/limits";
import { spendOnCall } from "./cost";

// The library has no cost limit and hands its functions no context. Evaluation is synchronous, so one slot serves.
let current: Budget = { steps: 0 };

export function chargedTo<T>(budget: Budget, evaluate: () => T): T {
  current = budget;
  return evaluate();
}

function metered(func: CelFunc): CelFunc {
  const call = (target: CelValue | undefined, args: CelValue[]): CelValue => {
    spendOnCall(current, func.name, target === undefined ? args : [target, ...args]);
    const result = func.call(0, target, args) ?? null;
    if (isCelError(result)) throw result;
    // The library joins lists lazily, and reading what map() built that way takes quadratic time and a deep stack.
    return func.name === "_+_" && isCelList(result) ? celList([...result]) : result;
  };
  if (!func.target) return celFunc(func.name, func.arguments, func.result, (...args) => call(undefined, args));
  return celMethod(func.name, func.target, func.arguments, func.result, function (...args) {
    return call(this, args);
  });
}

/** Wraps the range of each comprehension, and pays for all its rounds. No expression can spell the name. */
export const loopFunction = "@loop";

const loop = celFunc(loopFunction, [CelScalar.DYN, CelScalar.INT], CelScalar.DYN, (range, stepsInRound) => {
  spend(current, isCelList(range) || isCelMap(range) ? range.size * Number(stepsInRound) : 0);
  return range;
});

export const environment = celEnv({ funcs: [...Array.from(celEnv({ funcs: strings }).funcs, metered), loop] });
