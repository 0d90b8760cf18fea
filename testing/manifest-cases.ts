import fc from "fast-check";
import type { Json } from "@/lib/kube/json";

/** What follows `key: ` in YAML, and the JSON that kubectl makes of it. */
export const yamlValues = [
  ["0644", "420"],
  ["0o644", "420"],
  ["0755", "493"],
  ["089", "89"],
  ["0x1F", "31"],
  ["0b101", "5"],
  ["1_000", "1000"],
  ["1e3", "1000"],
  ["1.10", "1.1"],
  ["1.0", "1"],
  ["+12", "12"],
  [".5", "0.5"],
  ["9007199254740993", "9007199254740993"],
  ["on", "true"],
  ["off", "false"],
  ["yes", "true"],
  ["No", "false"],
  ["y", "true"],
  ["N", "false"],
  ["True", "true"],
  ["~", "null"],
  ["null", "null"],
  ['"on"', '"on"'],
  ["'0644'", '"0644"'],
  ["12:30", '"12:30"'],
  ["2024-01-01", '"2024-01-01"'],
  ["2024-01-01T10:00:00Z", '"2024-01-01T10:00:00Z"'],
  ["1.2.3", '"1.2.3"'],
  ["100m", '"100m"'],
  ["1Gi", '"1Gi"'],
  ["0.0.0.0", '"0.0.0.0"'],
  ['"a: b"', '"a: b"'],
  ["!!str 1", '"1"'],
  ["{n: 1}", '{"false": 1}'],
  ["{1: a}", '{"1": "a"}'],
  ["{on: a}", '{"true": "a"}'],
  ["{<<: {a: 1, b: 1}, b: 2}", '{"a": 1,"b": 2}'],
  ["{<<: [{a: 1}, {a: 2, b: 2}]}", '{"a": 1,"b": 2}'],
  ["{b: 2, <<: {a: 1, b: 1}}", '{"a": 1, "b": 1}'],
  ['{"<<": {a: 1}}', '{"<<": {"a": 1}}'],
  ["{1.10: a, 0x10: b}", '{"1.1": "a", "16": "b"}'],
  ["-9223372036854775808", "-9223372036854775808"],
  ["1e18", "1000000000000000000"],
  ["1e999", '"1e999"'],
  ["-0.0", "0"],
  ["yEs", '"yEs"'],
  ["=", '"="'],
  ["!!binary aGk=", '"hi"'],
  ["!!float 1", "1"],
  ['!!int "12"', "12"],
  ["{__proto__: {a: 1}, constructor: 2}", '{"__proto__": {"a": 1}, "constructor": 2}'],
  ["[\n  a,\n  b\n]", '["a", "b"]'],
  ["{\na: 1,\nb: [\n]\n}", '{"a": 1, "b": []}'],
  ['"a\nb\n\nc"', '"a b\\nc"'],
  ["'a\n\n'", '"a\\n"'],
  ["[&a x, *a, &a z, *a]", '["x", "x", "z", "z"]'],
  ['"\\x41\\u00e9"', '"Aé"'],
  ["|\n  a\n\n  b", '"a\\n\\nb\\n"'],
  [">-\n  a\n  b", '"a b"'],
];

/** A name, whether a container's port may have it, and whether a Service's port may. */
export const portNames: [string, boolean, boolean][] = [
  ["http", true, true],
  ["h", true, true],
  ["1a", true, true],
  ["a-b-c", true, true],
  ["metrics-port-15", true, true],
  ["metrics-port-016", false, true],
  ["long-container-port-name", false, true],
  ["8080", false, true],
  ["1-2", false, true],
  ["a--b", false, true],
  ["-a", false, false],
  ["a-", false, false],
  ["HTTP", false, false],
  ["h_1", false, false],
  ["a.b", false, false],
  ["a b", false, false],
  ["a".repeat(63), false, true],
  ["a".repeat(64), false, false],
];

const words = ["on", "No", "y", "~", "null", "0644", "1e3", "0x1F", "1_0", ".5", ".inf", "12:30", "2024-01-01", "<<"];
const marks = [
  ..."-:#'\"\\|>&*!%@`,[]{}?= \t\n\r\0\u007f\u0085\u00a0\u2028\ufeffa1é😀",
  "---",
  "...",
  ": ",
  " #",
  "\n",
  "\n",
];

/** Text that a YAML printer is likely to get wrong. */
export const awkwardText = fc.oneof(
  fc.constantFrom(...words, "__proto__", "k".repeat(1100)),
  fc.string({ unit: fc.constantFrom(...words, ...marks), maxLength: 5 }),
  fc.string({ unit: fc.constantFrom(..."ab #:-\t\n\n"), maxLength: 10 }),
  fc.string({ unit: "grapheme", maxLength: 5 }),
);

const numbers = fc.oneof(
  fc.integer(),
  fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((value) => value + 0),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n - 1n }),
  fc.constantFrom(1e21, -1.5e300),
);

export const awkwardJson = fc.letrec<{ value: Json }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    awkwardText,
    numbers,
    fc.constantFrom(null, true, false),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.array(fc.tuple(awkwardText, tie("value")), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
  ),
})).value;
