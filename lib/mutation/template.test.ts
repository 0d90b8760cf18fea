import { describe, expect, test } from "vitest";
import { mask } from "@/lib/kube/masking";
import { merge, pod, replace, rule } from "@/testing/mutation";
import { mutate } from "./mutate";

const spec = { n: 2, half: 0.5, big: 9007199254740993n, text: "a: [b]\n${{ 1 }}", list: [1, 2] };
const render = (template: unknown, given: object = spec) => mutate(pod(given), [rule("r", [replace("out", template)])]);

test.each<[unknown, unknown]>([
  ["${{ object.spec.n + 1 }}", 3],
  ["${{ object.spec.half * 3.0 }}", 1.5],
  ["${{ object.spec.big + 2 }}", 9007199254740995n],
  ["${{ 1u }}", 1],
  ["${{ object.spec.n > 1 }}", true],
  ["${{ {'a': {'b': object.spec.list.map(x, x * 2)}} }}", { a: { b: [2, 4] } }],
  ["${{{'a': {'b': 1}}}}", { a: { b: 1 } }],
  ["${{ 1 }}${{ 2 }}", "12"],
  ["${{ object.spec.big }} ${{ true }} ${{ object.spec.list }}", "9007199254740993 true [1,2]"],
  ["${{ '}}' + \"\\\"}}\" + r'\\' + '''a'}}''' }}", "}}\"}}\\a'}}"],
  ["$${{ value }} ${ a } }}", "${{ value }} ${ a } }}"],
  ["${{ object.spec.text }}", spec.text],
  [{ "k-${{ object.spec.n }}": ["<${{ object.spec.text }}>"] }, { "k-2": [`<${spec.text}>`] }],
  ["${{ item == null && namespaceObject == null }}", true],
  ["${{ 'a/b:1'.split('/')[1].replace(':', '-').upperAscii() }}", "B-1"],
  ["${{ 'web-12'.matches('^[a-z]{1,63}-\\\\d+$') }}", true],
])("%s gives %s", (template, expected) => {
  expect(render(template)).toHaveProperty("object.out", expected);
});

test.each([
  ["x-${{ value }}", "gave null"],
  ["${{ 1.0 / 0.0 }}", "JSON cannot hold"],
  ["${{ duration('1s') }}", "Wrap it in string()"],
  ["${{ {1: 2} }}", "key that is not text"],
  ["${{ 9223372036854775807 + 1 }}", "overflow"],
  ["${{ object.spec.n + 'a' }}", "no matching overload"],
])("%s fails", (template, message) => {
  expect(render(template).error).toContain(message);
});

describe("the work of a rule is bounded", () => {
  const large = { list: Array.from({ length: 5000 }, (_, i) => i), text: "a".repeat(200_000) };
  const doubled = (step: string) => `.map(x, ${step})`.repeat(60);

  test.each([
    "object.spec.list.all(a, object.spec.list.all(b, object.spec.list.all(c, true)))",
    "object.spec.list.all(a, object.spec.list.all(b, true)) || true",
    "object.spec.list.all(a, a in object.spec.list)",
    `['ab']${doubled("x + x")}.size()`,
    `[[1]]${doubled("x + x")}.size()`,
    `[1]${doubled("[x, x]")}`,
    `[1]${doubled("[x, x]")}.all(x, x == x)`,
    `'%s'.format([1]${doubled("[x, x]")})`,
    "object.spec.text.replace('a', object.spec.text).size()",
    "object.spec.text.split('').join(object.spec.text).size()",
    "object.spec.text.matches('(a|b){1000}c')",
    "object.spec.text.lastIndexOf(object.spec.text.substring(100000) + 'b')",
    "object.spec.list.map(x, object.spec.text)",
  ])("by expression %#", (expression) => {
    expect(render(`\${{ ${expression} }}`, large).error).toContain("limit of 1,000,000 steps");
  });

  test("and so are the size and depth of its result", () => {
    expect(render(Array(20).fill("${{ object.spec.text }}"), large).error).toContain("limit of 3 MiB");
    expect(render(`\${{ [1]${".map(x, [x])".repeat(70)} }}`).error).toContain("deeper than 64");
  });

  test("but a long list can still be filtered", () => {
    const list = large.list.slice(0, 1000);
    expect(render("${{ object.spec.list.filter(x, x >= 0) }}", { list })).toHaveProperty("object.out", list);
  });
});

describe("on a Secret", () => {
  const value = "czNjcmV0";
  const copy = { "kubectl.kubernetes.io/last-applied-configuration": `{"data":{"password":"${value}"}}` };
  const secret = { ...pod({}, { annotations: copy }), kind: "Secret", data: { password: value }, stringData: value };
  const run = (mutation: object, condition?: string) =>
    mutate(secret, [rule("r", [mutation], { kinds: ["Secret"], condition })]);

  test.each([
    replace("data.password", "${{ value }}"),
    replace("data.password", "${{ value.upperAscii() }}"),
    replace("data", "${{ value }}"),
    merge("spec.x", "x${{ object.data.password }}"),
    merge("spec.x", "${{ object.stringData }}"),
    merge("spec.x", "${{ int(object.data.password) }}"),
    merge("spec.x", "${{ '%s'.format([object.data]) }}"),
    merge("spec.x", "${{ object.metadata.annotations }}"),
    merge(undefined, { spec: "${{ value }}" }),
  ])("%j reads no value and writes no mask", (mutation) => {
    const { error, object, trace } = run(mutation);
    expect(error).toContain("cannot read a Secret's values");
    expect(object).toBe(secret);
    expect(JSON.stringify(trace)).not.toContain(value);
  });

  test("a condition sees the keys, and cannot confirm a guess", () => {
    const outcome = (condition: string) => run(merge("spec.x", 1), condition).trace[0].outcome;
    expect(outcome("has(object.data.password) && object.data.all(key, key == 'password')")).toBe("applied");
    expect(outcome(`object.data.password in ['${value}', '${mask}']`)).toBe("not-matched");
  });

  test("a rule adds a key, keeps the values, and has none of them in its patch", () => {
    const { object, patch, trace } = run(merge("data", { extra: "eA==", password: "eA==" }));
    expect(object).toMatchObject({ ...secret, data: { password: value, extra: "eA==" } });
    expect(JSON.stringify([patch, trace])).not.toContain(value);
  });
});
