import { expect, onTestFinished, test } from "vitest";
import { install } from "@/testing/installation";
import { previewMutations } from "./preview";

const rule = (name, match, template) => ({
  apiVersion: "countersign.dev/v1alpha1",
  kind: "MutationRule",
  metadata: { name },
  spec: { match: { kinds: ["ConfigMap"], ...match }, mutations: [{ action: "merge", location: "data.a", template }] },
});
const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", labels: { "acme.tier": "web" } } };

test("tries draft rules with no cluster, under the settings that are given", async () => {
  const cs = await install();
  onTestFinished(cs.close);
  const preview = async (input) =>
    (await previewMutations(cs.guest, { manifests: JSON.stringify(configMap), ...input })).results;
  const rules = JSON.stringify(rule("web", { selector: { matchLabels: { tier: "web" } } }, "b"));
  expect(await preview({ rules })).toMatchObject([
    { after: configMap, patch: [], trace: [{ outcome: "not-matched" }] },
  ]);
  expect(await preview({ rules, settings: { selectorPrefix: "acme" } })).toMatchObject([
    { before: configMap, after: { data: { a: "b" } }, trace: [{ rule: "web", outcome: "applied" }] },
  ]);
});
