import { isCelList, isCelMap, type CelValue } from "@bufbuild/cel";
import { charactersInStep, spend, type Budget } from "@/lib/mutation/limits";
import { hidden, hiddenValueUsed } from "./values";

function lengthOf(value: CelValue | undefined): number {
  return typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
}

/** Pays while it walks: a list that holds one list many times over is small to build and endless to read. */
function spendOnWhole(budget: Budget, value: CelValue, mayBeHidden: boolean): void {
  if (value === hidden && !mayBeHidden) throw hiddenValueUsed();
  spend(budget, 1 + lengthOf(value) / charactersInStep);
  if (isCelMap(value)) for (const key of value.keys()) spend(budget, lengthOf(key) / charactersInStep);
  if (isCelList(value) || isCelMap(value)) for (const inner of value.values()) spendOnWhole(budget, inner, mayBeHidden);
}

/** RE2 writes `x{n}` out n times, and refuses more than 1,000 in all. */
function programSize(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/(\d+),?\}/g), ([, count]) => Math.max(Number(count), 1));
  const copies = counts.reduce((product, count) => product * count, 1);
  return pattern.length * Math.min(copies, 1000);
}

/** For the functions whose work or result grows faster than their operands. */
function surcharge(name: string, [first, second, third]: CelValue[]): number {
  const text = lengthOf(first);
  if (name === "matches" && typeof second === "string") {
    const unicodeClasses = second.split(/\\p/i).length - 1;
    return 100 + 2000 * unicodeClasses + programSize(second) * (1 + text / charactersInStep);
  }
  if (name === "replace" && typeof first === "string" && typeof second === "string") {
    const places = first.split(second).length;
    const result = text + places * lengthOf(third);
    return result / charactersInStep + (places * result) / 1000;
  }
  if (name === "join" && isCelList(first)) return (first.size * lengthOf(second)) / charactersInStep;
  if (name === "split") return text / 2;
  if (name === "contains" || name.endsWith("ndexOf")) return (text * lengthOf(second)) / 1000;
  // These set up a formatter from Intl for each number or time zone.
  if (name === "format") return text * 50;
  return name.startsWith("get") && second !== undefined ? 500 : 0;
}

/** Pays for a call before it is made. */
export function spendOnCall(budget: Budget, name: string, operands: CelValue[]): void {
  const compares = name === "_==_" || name === "_!=_" || (name === "@in" && isCelList(operands[1]));
  for (const operand of operands) {
    if (compares || name === "format" || name === "join") spendOnWhole(budget, operand, compares);
    else spend(budget, name === "_+_" && isCelList(operand) ? operand.size / 4 : lengthOf(operand) / charactersInStep);
  }
  spend(budget, surcharge(name, operands));
}
