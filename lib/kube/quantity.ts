import type { Json } from "./json";

const factors = new Map([
  ...["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].map((suffix, i) => [suffix, 1000 ** (i - 3)] as const),
  ...["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map((suffix, i) => [suffix, 1024 ** (i + 1)] as const),
]);

/** A quantity in thousandths, so that sums of CPU are exact. Undefined if it is not a quantity. */
export function milliOf(quantity: Json | undefined): number | undefined {
  if (typeof quantity === "object") return undefined;
  const [, digits, suffix = ""] =
    /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)([a-zA-Z]*)$/.exec(`${quantity}`) ?? [];
  const factor = factors.get(suffix);
  return digits === undefined || factor === undefined ? undefined : Math.round(Number(digits) * 1000 * factor);
}

export function printQuantity(resource: string, milli: number): string {
  if (milli % 1000 !== 0) return `${milli}m`;
  const whole = milli / 1000;
  const suffixes = whole !== 0 && /memory|storage|hugepages/.test(resource) ? ["Ti", "Gi", "Mi", "Ki", "G", "M"] : [];
  const suffix = suffixes.find((one) => whole % (factors.get(one) ?? 1) === 0) ?? "";
  return `${whole / (factors.get(suffix) ?? 1)}${suffix}`;
}
