import fc from "fast-check";
import { expect, test } from "vitest";
import { worstFirst, type Finding } from "@/lib/plan/finding";
import { groupFindings } from "./finding-groups";

const times = (total: number, code: string, severity: Finding["severity"] = "warning"): Finding[] =>
  Array.from({ length: total }, (_, i) => ({ code, severity, message: `${code} ${i}` }));

test("groups many findings of one code, and leaves a few apart", () => {
  const findings = [...times(1, "conflict", "blocker"), ...times(40, "conflict"), ...times(3, "data-loss")];
  expect(groupFindings(findings).map((group) => group.length)).toEqual([1, 40, 1, 1, 1]);
});

test("loses no finding, and keeps the worst first", () => {
  const finding = fc.record({
    code: fc.constantFrom("a", "b"),
    severity: fc.constantFrom("blocker", "warning", "info"),
    message: fc.string(),
  });
  fc.assert(
    fc.property(fc.array(finding, { size: "medium" }), (findings) => {
      const shown = groupFindings(worstFirst(findings)).flat();
      expect(shown).toHaveLength(findings.length);
      expect(findings.every((one) => shown.includes(one))).toBe(true);
      expect(shown).toEqual(worstFirst(shown));
    }),
  );
});
