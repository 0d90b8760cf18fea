import fc from "fast-check";
import { lexer, walkTokens } from "marked";
import { expect, test } from "vitest";
import { planOf as phasedPlanOf, release } from "@/testing/phases";
import { cart, finding, scale, update } from "@/testing/plans";
import { planMarkdown } from "./markdown";

const planOf = (steps, findings = []) => ({ ...phasedPlanOf(steps), findings });
const verdict = "It needs one approval.";
const settings = (name: string, before: string, after: string, more = {}) =>
  update({ ...cart, apiVersion: "v1", kind: "ConfigMap", name }, { data: { a: before } }, { data: { a: after } }, more);

/** The text of each token, by its type, as a parser of GitHub's Markdown reads it. */
function parsed(markdown: string): Record<string, string[]> {
  const found = {};
  walkTokens(lexer(markdown), (token) => {
    const type = token.type === "text" && token.tokens ? "paragraph" : token.type;
    (found[type] ??= []).push(token.text ?? "");
  });
  return found;
}

test("gives the title, risk, findings and a folded diff for each object", () => {
  const plan = {
    ...planOf([scale(2, 3), { ...settings("old", "", ""), effect: "delete", fields: [] }]),
    title: "Apply stack shop/web",
    risk: "medium",
    riskReasons: ["It removes an object"],
    digest: "abc",
    findings: [
      finding("info", "overlap", { message: "Change #12 also touches it." }),
      finding("warning", "data-loss", { message: "Ask @shop/owners.", file: "a.yaml", line: 4 }),
    ],
  };
  expect(planMarkdown(plan, verdict)).toBe(`### Apply stack \`shop/web\`

In \`sandbox\`: 1 to delete, 1 to update. It needs one approval.

**Risk: medium**

- It removes an object

**Findings**

- **Warning:** Ask \`@shop/owners\`. (\`data-loss, a.yaml:4\`)
- **Note:** Change \`#12\` also touches it. (\`overlap\`)

<details><summary><code>update Deployment shop/cart</code></summary>

\`\`\`diff
    spec.replicas
-     2
+     3
\`\`\`

</details>

<p><code>delete ConfigMap shop/old</code></p>

Digest \`abc\`.`);
});

test("lists the phases of a plan that has an order", () => {
  const plan = phasedPlanOf(release);
  expect(planMarkdown(plan, verdict)).toMatch(/\*\*Order\*\*\n\n1\. Run Job migrate.*\n2\. /);
});

const pieces = [
  ...[
    "`",
    "``",
    "```",
    "`".repeat(90),
    "\n```\n",
    "~~~",
    "\\",
    "|",
    "*",
    "**",
    "_",
    "~~",
    "$",
    "&amp;",
    "1.",
    "- ",
    "# ",
  ],
  ...["</details>", "</code>", "<img src=x>", "<!--", "[a](b)", "![a](b)", "[^1]", ":tada:", "> ", "---", "[ ]"],
  ...["@team", "#12", "GH-12", "deadbeef", "1234567", "https://example.com", "www.example.com", "a@example.com"],
  ...[" ", " ", "\n", "\n\n", "\r", "\t", "\0", "\u202e", "\ud800", "word", ".", ":"],
];
const written = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 8 });

test("whatever people wrote stays text", () => {
  fc.assert(
    fc.property(written, written, (one, other) => {
      const plan = {
        ...planOf([settings(one, one, `${other}!`, { cluster: `c${other}` })]),
        title: `Apply ${one}`,
        riskReasons: [one.trim() ? one : "None"],
        findings: [finding("warning", "guardrail", { message: other, file: one })],
        digest: "abc",
      };
      const markdown = planMarkdown(plan, `Ask ${other}`);
      const { text, codespan, code, html, heading, list, list_item, strong, paragraph, space, ...rest } =
        parsed(markdown);

      expect(rest).toEqual({});
      expect([heading, list, list_item, strong, code].map(({ length }) => length)).toEqual([1, 2, 2, 3, 1]);
      expect(html.map((tags) => tags.trim().replace(/<code>[^<>\n]*<\/code>/, ""))).toEqual([
        "<details><summary></summary>",
        "</details>",
      ]);
      // What GitHub adds to Markdown, it finds in the text between the code.
      expect(text.join(" ")).not.toMatch(/[^a-z\d .,:;'()]|:\S+:|\.\w|\b[\da-f]{7}/i);
      expect(codespan.at(-1)).toBe("abc");
      expect(markdown).not.toMatch(/`{80}|[\0\r\u202e\p{Cs}]/u);
    }),
    { numRuns: 500 },
  );
});

test("keeps what is awkward to quote", () => {
  const plan = { ...planOf([settings("<b>&", "a", "```")]), title: "Use `x` or a|b", digest: "abc" };
  const { codespan, code, html } = parsed(planMarkdown(plan, verdict));
  expect(codespan.slice(0, 2)).toEqual(["`x`", "a|b"]);
  expect(code[0]).toContain("```");
  expect(html[0]).toContain("shop/&lt;b&gt;&amp;</code>");
});

test("cuts the longest diff first, and says so", () => {
  const long = Array.from({ length: 9000 }, (_, i) => `line ${i}`).join("\n");
  const markdown = planMarkdown(planOf([settings("large", "", long), scale(2, 3)]), verdict);
  expect(markdown.length).toBeGreaterThan(64_000);
  expect(markdown).toContain("**Left out to fit a comment:** part of 1 diff.");
  expect(parsed(markdown).code).toEqual([
    expect.stringMatching(/line 0\n[^]*\n… [\d,]+ lines left out$/),
    "    spec.replicas\n-     2\n+     3",
  ]);
});

test("fits a comment at any size, and keeps a blocker and a deletion that come last", () => {
  const sizes = fc.record({
    objects: fc.constantFrom(1, 40, 1200),
    findings: fc.constantFrom(0, 300),
    text: fc.tuple(written, fc.constantFrom(1, 40)).map(([text, times]) => text.repeat(times).slice(0, 1000)),
  });
  fc.assert(
    fc.property(sizes, ({ objects, findings, text }) => {
      const steps = Array.from({ length: objects }, (_, i) => settings(`a${i}`, "", `${i}${text}`));
      const notes = Array(findings).fill(finding("info", "note", { message: `Note ${text}` }));
      const plan = planOf(
        [...steps, { ...settings("last", "", ""), effect: "delete", fields: [] }],
        [...notes, finding("blocker", "refused")],
      );
      const markdown = planMarkdown({ ...plan, title: text, riskReasons: notes.map(() => text) }, text);

      expect(markdown.length).toBeLessThanOrEqual(65_000);
      expect(markdown).toMatch(/\*\*Blocker:\*\* refused[^]*delete ConfigMap shop\/last/);
      const missing = (noun: string) =>
        Number(new RegExp(`Left out to fit.* ([\\d,]+) ${noun}`).exec(markdown)?.[1].replace(",", "") ?? 0);
      expect(markdown.split("\n<details>").length - 1 + missing("whole diff")).toBe(objects);
      expect(markdown.split("\n- **Note:**").length - 1 + missing("finding")).toBe(findings);
    }),
    { numRuns: 15 },
  );
});
