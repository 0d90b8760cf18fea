import fc from "fast-check";
import { expect, test } from "vitest";
import { durationMs } from "@/lib/workflow/duration";
import { parseConfig } from "./parse";
import { operatorGroup } from "./schema";

const parse = (text) => parseConfig(text, "/etc/countersign/config.yaml");
const grant = (line) => `grants:\n  - role: viewer\n    groups: [sre]\n    ${line}\n`;

test("{} gives the defaults", () => {
  const { grants, policy, clusters } = parse("{}");
  expect(grants.map(({ role, groups }) => `${role} ${groups}`)).toEqual(
    ["admin", "viewer", "requester", "approver"].map((role) => `${role} countersign:${role}s`),
  );
  expect([policy.approvals, durationMs(policy.requestExpiry), clusters]).toEqual([1, 3 * 86_400_000, undefined]);
});

test("grants replace the defaults, but cannot lock the operators out", () => {
  expect(parse(grant("users: [Someone@Test.Example]")).grants).toMatchObject([
    { role: "admin", groups: [operatorGroup], clusters: ["*"] },
    { role: "viewer", users: ["someone@test.example"], logs: false },
  ]);
});

test("a kubeconfig's path is relative to the file", () => {
  expect(parse("clusters: [{ name: a, kubeconfig: ../kube/a }]").clusters[0].kubeconfig).toBe("/etc/kube/a");
});

test.each([
  ["# nothing yet\n", "is empty"],
  [grant("namespace: [shop]"), 'line 4: grants.0.namespace: Unrecognized key: "namespace"'],
  ["{}\n---\n{}", "line 2: a second YAML document starts here"],
  ["policy: {}\ngrant:\n\n  - role: admin", "line 2: grant: Unrecognized key"],
  [grant("namespaces: []"), "line 4: grants.0.namespaces: lists no namespace"],
  [grant("namespaces:"), "line 4: grants.0.namespaces"],
  [grant("namespaces: [*-prod]"), 'line 4: *-prod is read as a YAML alias. If it is a pattern, write "*-prod"'],
  [grant("namespaces: [*]"), 'line 4: * is read as a YAML alias. If it is a pattern, write "*"'],
  [grant("namespaces: [!kube-system , shop]"), "line 4: Unresolved tag: !kube-system"],
  [grant("clusters:\n      - !not prod"), "line 5: Unresolved tag: !not"],
  [grant("role: admin"), "line 4: Map keys must be unique"],
  [grant("logs:\u00a0true"), "line 4: this line has a no-break space"],
  ["policy:\n\tapprovals: 2\n", "line 2: this line is indented with a tab"],
  ["grants:\n\t- role: admin\n\t  groups: [sre]\n", "line 2: this line is indented with a tab"],
  ["\t# a note\ngrants:\n  - role: admin\n  \tgroups: [sre]\n", "line 4: this line is indented with a tab"],
  ["```yaml\npolicy:\n  approvals: 2\n```\n", "line 1: this line is a Markdown code fence"],
  ["policy:\n  approvals: 2\n```\n", "line 3: this line is a Markdown code fence"],
  ["~~~\n{}\n~~~\n", "line 1: this line is a Markdown code fence"],
  ["clusters:\n  - context: a\n    name: a\nrepositories:\n", "line 4: repositories: has no value"],
  ["policy:\n  breakGlass:\n    - match: {}\n", "line 3: policy.breakGlass.0.groups: is required"],
  [grant("logs: no"), "line 4: grants.0.logs"],
  ["grants:\n  - role: admin", "line 2: grants.0: a grant needs users or groups"],
  ["policy:\n  approvals: 0", "line 2: policy.approvals"],
  ["policy:\n  requestExpiry: 3", "line 2: policy.requestExpiry: must be a whole number and a unit"],
  ["clusters: [{ name: a, environment: Live EU }]", "clusters.0.environment: must be a word of up to 20 small letters"],
  ["clusters: [{ name: a }, { name: a }]", "two clusters have the same name"],
  ["clusters: [{ name: a, inCluster: true, context: b }]", "takes no context or kubeconfig"],
])("refuses %j", (text, why) => {
  expect(() => parse(text)).toThrow(why);
});

test.each(["\r\n", "\r"])("reads lines that end in %j", (ending) => {
  expect(parse("# Two people\npolicy:\n  approvals: 2\n".replaceAll("\n", ending)).policy.approvals).toBe(2);
});

test("a tab or a fence inside a text is kept", () => {
  const guardrail = "name: a\n      expression: 'true'\n      message: |\n        Run:\n        ```\n        \tmake";
  expect(parse(`policy:\n  guardrails:\n    - ${guardrail}`).policy.guardrails[0].message).toBe("Run:\n```\n\tmake\n");
});

test("an alias may share a list between grants", () => {
  const text = "grants:\n- { role: viewer, groups: &sre [sre] }\n- { role: admin, groups: *sre }";
  expect(parse(text).grants[2].groups).toEqual(["sre"]);
});

test("a damaged file is read, or refused with its name", () => {
  const text = grant('namespaces: &n [shop, "team-*"]') + "  - { role: admin, groups: *n }\npolicy: { approvals: 2 }\n";
  fc.assert(
    fc.property(fc.nat(text.length), fc.nat(3), fc.constantFrom("", ..."*&!:[{'\t\n#-"), (at, cut, put) => {
      try {
        parse(text.slice(0, at) + put + text.slice(at + cut));
      } catch (error) {
        expect(error.message).toMatch(/^\/etc\/countersign\/config\.yaml/);
      }
    }),
  );
});
