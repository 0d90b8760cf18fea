import { expect, test } from "vitest";
import { parseConfig } from "./parse";

const read = (mutations: string) => parseConfig(`mutations: ${mutations}`, "/etc/countersign/config.yaml").mutations;

test("the prefix and the webhook are off by default, and files are found beside the configuration", () => {
  expect(read("{}")).toMatchObject({ webhook: { enabled: false, failurePolicy: "Ignore" } });
  expect(read("{}")).not.toHaveProperty("selectorPrefix");
  expect(read("{ webhook: { certFile: a, keyFile: /b } }").webhook).toMatchObject({
    certFile: "/etc/countersign/a",
    keyFile: "/b",
  });
});

test.each([
  ["{ selectorPrefix: acme. }", "no dot at its end"],
  ["{ webhook: { enabled: true } }", "needs a url or a service"],
  ["{ webhook: { url: 'http://a.example' } }", "https address"],
  ["{ webhook: { url: 'https://a.example/hook' } }", "only a host and a port"],
  ["{ webhook: { url: 'https://a.example', service: { namespace: a, name: b } } }", "not both"],
  ["{ webhook: { certFile: a } }", "together"],
  ["{ webhook: { caFile: a } }", "needs one"],
])("refuses %s", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
