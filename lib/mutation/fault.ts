/** Something wrong with a rule as it is written. */
export type Fault = { path: (string | number)[]; message: string };

/** Something wrong inside a location or an expression. `at` counts from 0. */
export type TextFault = { at: number; fault: string };

export function describeTextFault(what: string, { at, fault }: TextFault): string {
  return `At character ${at + 1} of the ${what}: ${fault}`;
}

/** A valid rule that cannot be applied to one object. It never leaves `mutate`. */
export class RuleFailure extends Error {}
