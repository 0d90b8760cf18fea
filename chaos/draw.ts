import fc from "fast-check";

/** `count` of the choices, each as often as its weight says. The same seed gives the same list. */
export function draw<Choice extends string>(weights: Record<Choice, number>, count: number, seed: number): Choice[] {
  // Object.entries forgets the type of the keys.
  const entries = Object.entries(weights) as [Choice, number][];
  const choices = entries.map(([choice, weight]) => ({ arbitrary: fc.constant(choice), weight }));
  return fc.sample(fc.oneof(...choices), { seed, numRuns: count, unbiased: true });
}
