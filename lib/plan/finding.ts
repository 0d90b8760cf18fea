import { z } from "zod";
import { placeSchema, targetKey, targetSchema } from "@/lib/kube/target";
import { flagSchema } from "@/lib/kube/schemas";
import { fieldViewSchema } from "./field-view";
import { findingKinds, severities, type FindingCode, type FindingKind } from "./finding-codes";
import type { ProblemCode } from "./problem";

const renamePortSchema = z
  .object({
    type: z.literal("rename-port"),
    label: z.string(),
    workload: targetSchema,
    defaultNamespace: z.string().describe("The namespace of the objects that name none"),
    from: z.string(),
    to: z.string(),
  })
  .describe("Renames a port of one object's Pods");
export type RenamePort = z.infer<typeof renamePortSchema>;

const addNamespaceSchema = z.object({ type: z.literal("add-namespace"), label: z.string(), name: z.string() });
const fixSchema = z.union([renamePortSchema, addNamespaceSchema]);
export type Fix = z.infer<typeof fixSchema>;

/** For the findings of a request that was refused before it had a plan. */
type RefusalCode = ProblemCode | "no-inverse";

/** Something that the approver should know. A blocker stops the request. */
export const findingSchema = z.object({
  // No enum: an old change keeps the codes that it was stored with.
  code: z.custom<FindingCode | RefusalCode>().meta({ type: "string" }),
  severity: z.enum(severities),
  message: z.string(),
  cluster: z.string().optional().describe("In a sequence: where it was found"),
  part: z.string().optional().describe("In a sequence: the key of the part that it is about"),
  target: targetSchema.optional(),
  related: z
    .array(targetSchema)
    .optional()
    .describe("Other objects that the message names. A viewer who may not see them all gets no details."),
  otherChange: z
    .object({ id: z.string(), places: z.array(placeSchema) })
    .optional()
    .describe("A change that the message names. It takes a grant on all its places to learn of it."),
  check: z.string().optional().describe("With `check-failed`: the question that could not be answered"),
  mayEscalate: flagSchema.describe("With `check-failed`: the question was about privileges, so it takes an admin"),
  guardrail: z.string().optional().describe("With `guardrail`: its name"),
  byPolicy: flagSchema.describe("Only the operator's policy makes it a blocker, so break-glass may pass it"),
  passing: flagSchema.describe("Its cause ends by itself or harms nothing that runs, so it makes no change stale"),
  path: z.string().optional(),
  file: z.string().optional(),
  line: z.int().optional(),
  fields: z.array(fieldViewSchema).optional().describe("What would become of the target later, outside this plan"),
  fix: fixSchema.optional().describe("An edit of the manifests that would settle it. Ignore an unknown `type`."),
});
export type Finding = z.infer<typeof findingSchema>;
export type Severity = Finding["severity"];

export function worstFirst(findings: Finding[]): Finding[] {
  return findings.toSorted((a, b) => severities.indexOf(b.severity) - severities.indexOf(a.severity));
}

const assumedIfUnchecked = [...findingKinds].filter(([, kind]) => kind.ifUnchecked).map(([code]) => code);

/** The codes that a finding answers to: its own, and those that a failed check counts as. */
export function codesOf({ code, mayEscalate }: Finding): string[] {
  return mayEscalate ? [code, ...assumedIfUnchecked] : [code];
}

export function kindsOf(finding: Finding): FindingKind[] {
  return codesOf(finding).flatMap((code) => findingKinds.get(code) ?? []);
}

export function isInconclusive(findings: Finding[]): boolean {
  return findings.flatMap(kindsOf).some((kind) => kind.inconclusive);
}

export function blockersOf(findings: Finding[]): Finding[] {
  return findings.filter(({ severity }) => severity === "blocker");
}

/** The keys of the targets that have a blocker. */
export function blockedKeys(findings: Finding[]): Set<string> {
  return new Set(blockersOf(findings).flatMap(({ target }) => (target ? targetKey(target) : [])));
}

/** What a finding is about. The message is left out, because it may quote counts that move by themselves. */
export function findingKey({ code, severity, target, related = [], check, path }: Finding): string {
  return JSON.stringify([code, severity, target && targetKey(target), check, path, related.map(targetKey).sort()]);
}
