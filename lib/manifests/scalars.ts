// Unquoted values as kubectl reads them: YAML 1.1 without dates or base 60, and numbers by Go's syntax.

export type Scalar = null | boolean | number | bigint | string;

const spellings = (value: Scalar, words: string): [string, Scalar][] => words.split(" ").map((word) => [word, value]);
const keywords = new Map([
  ...spellings(true, "y Y yes Yes YES true True TRUE on On ON"),
  ...spellings(false, "n N no No NO false False FALSE off Off OFF"),
  ...spellings(null, " ~ null Null NULL"),
  ...spellings(NaN, ".nan .NaN .NAN"),
  ...spellings(Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"),
  ...spellings(-Infinity, "-.inf -.Inf -.INF"),
]);

const integerSyntax = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const floatSyntax = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const fractionSyntax = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/** The integer that a text spells, if it fits 64 bits. */
function integerOf(text: string): bigint | undefined {
  // kubectl also takes a sign after "0b".
  const [, sign, digits] =
    integerSyntax.exec(text.replaceAll("_", "").replace(/^0b([-+])/, (_, sign) => `${sign}0b`)) ?? [];
  if (digits === undefined || digits.length > 400) return undefined;
  const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const bound = sign === "" ? 2n ** 64n : sign === "+" ? 2n ** 63n : 2n ** 63n + 1n;
  return size >= bound ? undefined : sign === "-" ? -size : size;
}

/** A whole float crosses JSON as digits, and comes out as an integer. */
function fromFloat(value: number): number | bigint {
  if (value === 0) return 0;
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21 ? BigInt(String(value)) : value;
}

function numberOf(text: string): number | bigint | undefined {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  const integer = integerOf(text);
  if (integer !== undefined) {
    return Number.isSafeInteger(Number(integer)) || integer >= 2n ** 63n ? fromFloat(Number(integer)) : integer;
  }
  const bare = text.replaceAll("_", "");
  const isFloat = text.startsWith(".") ? fractionSyntax.test(text) : floatSyntax.test(bare);
  return isFloat && Number.isFinite(Number(bare)) ? fromFloat(Number(bare)) : undefined;
}

export function plainValue(text: string): Scalar {
  const keyword = text.length <= 5 ? keywords.get(text) : undefined;
  if (keyword !== undefined) return keyword;
  return /^[-+.\d]/.test(text) ? (numberOf(text) ?? text) : text;
}

/** The JSON key that kubectl makes of a YAML key. It refuses null, and rounds a float to 32 bits. */
export function keyOf(value: Scalar, text: string): string | undefined {
  if (value === null) return undefined;
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  const integer = integerOf(text);
  if (integer !== undefined) return integer < 2n ** 63n ? String(integer) : undefined;
  const float = Number(value);
  const survives = Math.abs(float) >= 1e-4 && Math.abs(float) < 1e6 && Number(float.toPrecision(6)) === float;
  return survives ? String(float) : undefined;
}
