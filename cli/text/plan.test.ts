import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { coloursFor, oneLine, printable } from "@/cli/terminal";
import { readManifests } from "@/lib/manifests/read";
import { printManifests } from "@/lib/manifests/print";
import { planOf, release } from "@/testing/phases";
import { cart, secret } from "@/testing/plans";
import { changesTable, changeText } from "./change";
import { planText } from "./plan";

const plain = coloursFor({}, {});
const lines = (...words: string[]) => `${words.join("\n")}\n`;
const numbered = (fifth: string) => lines(...Array.from({ length: 14 }, (_, i) => (i === 1 ? fifth : `line ${i}`)));

test("a plan shows each field, who set it, the findings and the risk", () => {
  const update = (target, ...fields) => ({ target, effect: "update", verified: true, fields });
  const plan = {
    title: "Apply shop/web",
    digest: "abc",
    risk: "high",
    riskReasons: ["It deletes an object."],
    steps: [
      {
        target: { ...cart, kind: "ConfigMap" },
        effect: "create",
        verified: false,
        after: { data: { a: "1", b: "x" } },
        fields: [{ path: "data.b", after: "x", rules: ["defaults"] }],
      },
      update(
        cart,
        { path: "spec.replicas", before: 2, after: 3 },
        { path: "spec.image", before: "a", after: "mirror/a", rules: ["mirror"] },
        { path: "spec.restartedAt", deferred: true },
        { path: "spec.text", before: numbered("old"), after: numbered("new") },
      ),
      update(secret, { path: "data.password", before: "(hidden)", after: "(hidden)", masked: true }),
      { ...update({ ...cart, name: "same" }), effect: "unchanged" },
      { ...update({ ...cart, name: "old" }), effect: "delete" },
    ],
    phases: [],
    findings: [{ severity: "warning", code: "data-loss", message: "Data is lost.", file: "a.yaml", line: 4 }],
  };
  expect(planText(plan, plain)).toBe(`create ConfigMap shop/cart
!   The cluster has not accepted a dry run of this step. It is shown as it would be sent.
+   data:
+     a: "1"
+     b: x  # mutation rule: defaults

update Deployment shop/cart
    spec.replicas
-     2
+     3
    spec.image  # mutation rule: mirror
-     a
+     mirror/a
    spec.restartedAt
+     (set when it runs)
    spec.text
      line 0
-     old
+     new
      line 2
      line 3
      line 4
    … 6 unchanged lines
      line 11
      line 12
      line 13

update Secret shop/db
    data.password
~     (hidden: value changed)

delete Deployment shop/old

a.yaml:4: warning: Data is lost. [data-loss]

Plan:    Apply shop/web
Steps:   1 to create, 1 to delete, 1 unchanged, 2 to update
Risk:    high
         It deletes an object.
Digest:  abc`);
  expect(planText(plan, coloursFor({ isTTY: true }, {}))).toContain("\x1b[32m+     3\x1b[39m");
});

test("a plan with a hook and a deletion that waits says so at each, and its order as the manual does", () => {
  const text = planText(planOf([...release.slice(1), release[0]]), plain);
  expect(text).toMatch(/^run Job shop\/migrate \(pre-upgrade hook\)\n! .* made anew each time/);
  expect(text).toMatch(/delete ConfigMap shop\/web-1\n! +It waits for the rollout/);
  const [example] = readFileSync("docs/cli.md", "utf8").match(/^Steps: [^`]+/m)!;
  expect(text).toContain(example);
});

test.for([
  [true, {}, true],
  [false, {}, false],
  [true, { NO_COLOR: "1" }, false],
  [true, { NO_COLOR: "" }, true],
  [true, { TERM: "dumb" }, false],
  [false, { FORCE_COLOR: "1" }, true],
  [true, { FORCE_COLOR: "0" }, false],
])("on a terminal: %s, with %j, there is colour: %s", ([isTTY, env, wanted]) => {
  expect(coloursFor({ isTTY }, env).isColorSupported).toBe(wanted);
});

test("an edit that many objects share is one line, unless the plan is unfolded", () => {
  const label = { path: 'metadata.labels."helm.sh/chart"', before: "shop-1.0.0", after: "shop-1.1.0" };
  const tier = { path: "spec.template.metadata.labels.tier", after: "web" };
  const replicas = { path: "spec.replicas", before: 2, after: 3 };
  const steps = [..."abcd"].map((name) => ({
    target: { ...cart, name },
    effect: "update",
    verified: true,
    fields: name === "d" ? [label, replicas] : [label, tier],
  }));
  const plan = { title: "", digest: "", risk: "low", riskReasons: [], steps, phases: [], findings: [] };
  expect(planText(plan, plain).split("\n\nPlan:")[0]).toBe(`repeated edits
~   template label tier: set to web, on 3 objects. It restarts Pods.
      Deployment shop/a, Deployment shop/b, Deployment shop/c
~   label helm.sh/chart: shop-1.0.0 to shop-1.1.0, on 4 objects
      Deployment shop/a, Deployment shop/b, Deployment shop/c and 1 more
    3 objects have no other edit. To print each object in full, add --unfold.

update Deployment shop/d
    spec.replicas
-     2
+     3
    … 1 repeated edit`);
  const unfolded = planText(plan, plain, { unfold: true });
  expect(unfolded.match(/^\+ +shop-1.1.0$/gm)).toHaveLength(4);
  expect(unfolded).not.toContain("repeated");
});

const pieces = ["\x1b[2J", "\x9b", "\x07", "\r", "\b", "\x7f", "\u202e", "\u2028", "\nDigest: forged", "\n", "é", "a"];
const awkward = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 5 });
const obeyed = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202e\u2028]/;

test("no text from a change can steer the terminal, or start a line of its own", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const [person, target] = [
        { name: text, email: text },
        { apiVersion: "v1", kind: text, namespace: text, name: text },
      ];
      const fields = [{ path: text, before: text, after: { [text]: [text] }, rules: [text] }];
      const steps = ["create", "update", "update", "update", text].map((effect) => ({
        cluster: text,
        target,
        effect,
        fields,
        after: { [text]: text },
      }));
      const hook = { event: "pre-upgrade" };
      steps.push({
        id: "hook",
        cluster: text,
        target: { ...target, apiVersion: "v1" },
        effect: "create",
        hook,
        fields,
      });
      const phases = [{ steps: ["hook"], waits: [{ until: "complete", steps: ["hook"] }] }];
      const findings = [{ severity: text, code: text, message: text, file: text, fields }];
      const plan = {
        title: text,
        digest: text,
        risk: text,
        riskReasons: [text],
        commit: text,
        steps,
        phases,
        findings,
      };
      const change = {
        title: text,
        status: text,
        statusDetail: text,
        cluster: text,
        reason: text,
        createdAt: text,
        risk: text,
        plan,
        requester: person,
        onBehalfOf: person,
        run: { at: text },
        stale: { differences: [text] },
        approvals: [{ approver: person, at: text }],
        ties: [{ severity: "warning", message: text }],
        results: [{ stepId: text, state: "failed", message: text }],
        timeline: [{ actor: person, details: { comment: text } }],
        type: "drain",
        revertedBy: [],
        clusters: [text],
        revertedBy: [],
        supersedes: [],
        amendments: [{ run: 2, by: person, at: text }],
        rejection: { by: person, comment: text, at: text },
        runs: [
          {
            number: 1,
            reason: text,
            rejection: { by: person, comment: text },
            status: text,
            statusDetail: text,
            finishedAt: text,
            approvals: [{ approver: person }],
            breakGlass: { by: person, reason: text },
            plan,
            results: [{ state: "written", message: text }],
            waits: [],
          },
          {},
        ],
      };
      const shown = `${changeText(change, "http://a", plain)}\n${changesTable([change])}`;
      expect(shown).not.toMatch(obeyed);
      expect(shown.match(/^Digest:/gm)).toHaveLength(1);
    }),
  );
});

test("JSON and YAML keep their values once they are printable", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a: text } };
      const [json, yaml] = [printable(JSON.stringify(object)), printable(printManifests([object]))];
      expect(json + yaml).not.toMatch(obeyed);
      expect(JSON.parse(json)).toEqual(object);
      expect(readManifests([{ path: "", content: yaml }]).manifests[0].object).toEqual(object);
    }),
  );
});

test("characters that take no room are spelled out, and an emoji keeps its joiner", () => {
  expect(oneLine("ca\u200brt a\u200db \u{e0041} 👩\u200d🔧")).toBe("ca\\u200brt a\\u200db \\udb40\\udc41 👩\u200d🔧");
});
