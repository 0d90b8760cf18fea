import fc from "fast-check";
import { expect, test } from "vitest";
import { changeEventTypes } from "@/lib/wire/notifications";
import { slackMessage } from "./slack";

const url = "https://countersign.example.com/changes/0123";
const person = (name) => ({ id: "1", name, email: "dev@example.com" });
const change = {
  number: 12,
  revision: 1,
  title: "Scale cart",
  cluster: "production",
  namespaces: ["shop"],
  risk: "high",
};

const clusters = [
  { name: "staging", environment: "staging" },
  { name: "eu-1", environment: "production" },
  { name: "lab" },
];

function textsIn({ blocks }) {
  return blocks.flatMap(({ text, fields = [] }) => [text, ...fields]);
}

test("tells an approver what, where, who, how risky and why", () => {
  const more = { revision: 2, riskReasons: ["A workload stops entirely"], reason: "It leaks.\nR&D knows." };
  const people = { requester: person("CI"), onBehalfOf: person("Developer") };
  const data = { change: { ...change, ...more, ...people }, actor: person("Approver"), clusters, url };
  expect(textsIn(slackMessage({ type: "change.needs_review", data })).map(({ text }) => text)).toEqual([
    "#12 needs review again",
    "Scale cart",
    "Where: staging, eu-1 [production], lab / shop",
    "Requested by: CI (dev@example.com), for Developer (dev@example.com)",
    "Risk: high. A workload stops entirely",
    "Reason: It leaks. R&amp;D knows.",
    "Planned again by Approver (dev@example.com)",
    `<${url}|Open in Countersign>`,
  ]);
});

test("whatever people write stays plain text, within Slack's limits", () => {
  const piece = fc.constantFrom(
    "<!channel>",
    "<@U1>",
    "@here",
    "<https://example.com|x>",
    "*b*",
    "&",
    "😀",
    "\n",
    "\0",
  );
  const written = fc.tuple(piece, fc.nat(3000)).map(([text, times]) => `§${text.repeat(times)}`);
  fc.assert(
    fc.property(written, fc.constantFrom(...changeEventTypes), (text, type) => {
      const all = { title: text, reason: text, namespaces: [text], riskReasons: [text], requester: person(text) };
      const data = {
        change: { ...change, ...all },
        actor: person(text),
        mentions: [person(text)],
        detail: `${text}.`,
        clusters,
        url,
      };
      const message = slackMessage({ type, data });
      const texts = textsIn(message);
      expect([message.text, texts.pop().text].join()).not.toContain("§");
      for (const one of texts) {
        expect(one).toEqual({ type: "plain_text", emoji: false, text: expect.stringMatching(/^[^<>\n\0]{1,2000}$/) });
        expect(one.text.isWellFormed()).toBe(true);
      }
    }),
    { numRuns: 50 },
  );
});
