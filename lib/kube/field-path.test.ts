import fc from "fast-check";
import { expect, test } from "vitest";
import { lookupIn, printFieldPath, valueAt } from "./field-path";

test("prints keys and quotes what is not a plain word", () => {
  expect(printFieldPath(["spec", "containers", [["name", "app"]], "image"])).toBe("spec.containers[name: app].image");
  expect(printFieldPath(["labels", "example.com/owner", ""])).toBe('labels."example.com/owner".""');
  expect(printFieldPath(["env", [["name", "*"]]])).toBe('env[name: "*"]');
});

test("two paths never print alike", () => {
  const word = fc.string({ unit: fc.constantFrom("a", ".", '"', "\\", "[", "]", ": ", ", "), maxLength: 3 });
  const part = fc.oneof(word, fc.array(fc.tuple(word, word), { minLength: 1, maxLength: 2 }));
  const paths = fc.sample(fc.array(part, { minLength: 1, maxLength: 3 }), 5000);
  expect(new Set(paths.map(printFieldPath)).size).toBe(new Set(paths.map((path) => JSON.stringify(path))).size);
});

test("finds an item by all its keys, and a port with no protocol is TCP", () => {
  const service = {
    ports: [
      { port: 53, protocol: "UDP", name: "udp" },
      { port: 53, name: "tcp" },
    ],
  };
  const nameOf = (protocol) =>
    valueAt(service, [
      "ports",
      [
        ["port", "53"],
        ["protocol", protocol],
      ],
      "name",
    ]);
  expect(["UDP", "TCP", "SCTP"].map(nameOf)).toEqual(["udp", "tcp", undefined]);
});

test("finds nothing that the object does not itself hold", () => {
  expect(
    [["constructor"], ["a", "length"], ["b", [["name", "x"]]]].map((path) => valueAt({ a: [], b: {} }, path)),
  ).toEqual([undefined, undefined, undefined]);
});

test("a lookup finds what valueAt finds", () => {
  const [key, value] = [fc.constantFrom("name", "protocol"), fc.constantFrom("TCP", "1", "null")];
  const items = fc.array(fc.oneof(fc.dictionary(key, fc.oneof(value, fc.constant(1))), fc.constant(null)));
  const selectors = fc.array(fc.array(fc.tuple(key, value), { maxLength: 2 }));
  fc.assert(
    fc.property(items, selectors, (list, all) => {
      const lookUp = lookupIn({ list });
      for (const keys of all) expect(lookUp(["list", keys])).toBe(valueAt({ list }, ["list", keys]));
    }),
    { seed: 1 },
  );
});
