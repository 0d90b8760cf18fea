import fc from "fast-check";
import { expect, test } from "vitest";
import { finding, scale } from "@/testing/plans";
import { gateKey, joinParts, partKey, partOf, partsOf, placeOfKey, qualified, splitQualified } from "./stages";

const index = fc.nat(199);

test("a key and a qualified id give back what they were made of, whatever the id holds", () => {
  const id = fc.oneof(fc.string(), fc.constantFrom("1.2:end", "rbac/Role//system:a:b", "a\nb"));
  fc.assert(
    fc.property(index, index, id, (stage, intent, id) => {
      expect(placeOfKey(partKey(stage, intent))).toEqual({ stage, intent });
      for (const part of [partKey(stage, intent), gateKey(stage)])
        expect(splitQualified(qualified(part, id))).toEqual({ part, id });
    }),
  );
});

test("parts come out of a plan as they went in, though their steps have the same ids", () => {
  const part = fc.record({ cluster: fc.constantFrom("staging", "production"), to: fc.nat(9), warns: fc.boolean() });
  fc.assert(
    fc.property(fc.array(fc.array(part, { minLength: 1, maxLength: 12 }), { minLength: 1, maxLength: 12 }), (given) => {
      const parts = given.flatMap((own, stage) =>
        own.map(({ cluster, to, warns }, intent) => {
          const key = partKey(stage, intent);
          const plan = {
            title: key,
            steps: [{ ...scale(10, to), cluster, part: key }],
            findings: warns ? [finding("warning", "downtime", { part: key, cluster })] : [],
            requests: [{ type: "scale", part: key, cluster, places: [] }],
          };
          return { key, cluster, stage, intents: [intent], plan };
        }),
      );
      const whole = joinParts(given, parts);
      expect(partsOf(whole)).toEqual(parts);
      expect(partOf(whole, parts[0].key)).toEqual(parts[0].plan);
      expect(() => partOf(whole, partKey(given.length, 0))).toThrow(/no part/);
    }),
    { numRuns: 30 },
  );
});
