import fc from "fast-check";
import { expect, test } from "vitest";
import { milliOf, printQuantity } from "./quantity";

test.each([
  ["100m", 100],
  [0.1, 100],
  [".5", 500],
  ["2", 2000],
  ["1Ki", 1_024_000],
  ["1.5Gi", 1.5 * 2 ** 30 * 1000],
  ["1M", 1e9],
  ["1e3", 1e6],
  ["1E", 1e21],
  ["2000000n", 2],
  ["1K", undefined],
  ["", undefined],
  [["1"], undefined],
  [undefined, undefined],
])("reads %j as %s thousandths", (quantity, milli) => {
  expect(milliOf(quantity)).toBe(milli);
});

test("prints what reads back the same", () => {
  const amounts = fc.tuple(fc.nat(5000), fc.constantFrom(1, 1000, 1000 * 2 ** 20, 1e12)).map(([a, b]) => a * b);
  fc.assert(
    fc.property(
      amounts,
      fc.constantFrom("cpu", "memory"),
      (milli, name) => milliOf(printQuantity(name, milli)) === milli,
    ),
  );
  expect(printQuantity("limits.memory", milliOf("1536Mi"))).toBe("1536Mi");
});
