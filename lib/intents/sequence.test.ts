import fc from "fast-check";
import { expect, test } from "vitest";
import { intentSchema, singlesOf } from "./intent";

const cordon = (cluster?: string) => ({ type: "cordon", name: "n", ...(cluster && { cluster }) });
const sequence = (stages, cluster?: string) => ({
  type: "sequence",
  cluster,
  stages: stages.map((intents) => ({ intents })),
});
const faultsOf = (intent) =>
  intentSchema.safeParse(intent).error?.issues.map(({ path, message }) => [path.join("."), message]) ?? [];
const named = fc.constantFrom(undefined, "a", "b");
const shapes = fc.array(fc.array(named, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });

test("takes 20 stages and 200 intents however they are spread, and no more", () => {
  const spreads = fc.tuple(
    fc.integer({ min: 1, max: 22 }),
    fc.integer({ min: 198, max: 202 }),
    fc.infiniteStream(fc.nat()),
  );
  fc.assert(
    fc.property(spreads, ([count, total, choices]) => {
      const stages = Array.from({ length: count }, () => [cordon()]);
      for (const choice of choices.take(total - count)) stages[choice % count].push(cordon());
      expect(new Set(faultsOf(sequence(stages, "a")).map(([, message]) => message))).toEqual(
        new Set([
          ...(count > 20 ? ["A sequence has at most 20 stages."] : []),
          ...(count <= 20 && total > 200 ? ["A sequence has at most 200 intents."] : []),
        ]),
      );
    }),
    { seed: 1 },
  );
});

test("gives each intent its own cluster or else the sequence's, and names those that have neither", () => {
  fc.assert(
    fc.property(shapes, named, (shape, cluster) => {
      const given = sequence(
        shape.map((stage) => stage.map(cordon)),
        cluster,
      );
      const missing = shape.flatMap((stage, s) =>
        stage.flatMap((own, i) => ((own ?? cluster) ? [] : `stages.${s}.intents.${i}.cluster`)),
      );
      expect(faultsOf(given).map(([path]) => path)).toEqual(missing);
      if (missing.length > 0) return;
      const read = intentSchema.parse(given);
      expect(singlesOf(read).map((one) => one.cluster)).toEqual(shape.flat().map((own) => own ?? cluster));
      expect(intentSchema.parse(read)).toEqual(read);
    }),
    { seed: 1 },
  );
});

test("refuses a sequence anywhere in a sequence", () => {
  fc.assert(
    fc.property(shapes, fc.nat(), fc.nat(), (shape, a, b) => {
      const stages: object[][] = shape.map((stage) => stage.map(cordon));
      const [s, i] = [a % stages.length, b % stages[a % stages.length].length];
      stages[s][i] = sequence([[cordon("a")]]);
      expect(faultsOf(sequence(stages, "a"))).toEqual([
        [`stages.${s}.intents.${i}`, expect.stringMatching(/cannot hold another sequence/)],
      ]);
    }),
    { seed: 1 },
  );
});
