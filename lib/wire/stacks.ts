import { z } from "zod";
import { objectHealths } from "@/lib/health/verdict";
import { chartInGitSchema } from "@/lib/intents/chart";
import { sourceSchema } from "@/lib/intents/source";
import { promotedSchema, fileSchema, stackIdSchema } from "@/lib/intents/stack";
import { anyObjectSchema, flagSchema, timeSchema } from "@/lib/kube/schemas";
import { targetSchema } from "@/lib/kube/target";
import { appliedChartSchema, chartSummarySchema } from "@/lib/plan/chart";
import { fieldViewSchema } from "@/lib/plan/field-view";
import { healths } from "@/lib/workflow/change";
import { personSchema } from "@/lib/workflow/person";
import { changeSummarySchema } from "./changes";
import { listOf } from "./lists";
import { stepViewSchema } from "./plans";
import { changeLinkSchema } from "./reverts";

const driftedFieldSchema = fieldViewSchema
  .extend({
    manager: z.string().optional().describe("Who set it. The cluster keeps no record of who removed a field."),
  })
  .describe("`before` is what the stack applied, and `after` is what the cluster has now");
export type DriftedField = z.infer<typeof driftedFieldSchema>;

export const driftSchema = z.object({
  state: z.enum(["in-sync", "drifted", "unknown"]),
  checkedAt: timeSchema,
  error: z.string().optional().describe("Why some or all objects could not be checked"),
  objects: z.array(z.object({ target: targetSchema, missing: flagSchema, fields: z.array(driftedFieldSchema) })),
});
export type Drift = z.infer<typeof driftSchema>;
export type DriftedObject = Drift["objects"][number];

const health = z.enum(objectHealths);

const stackHealthSchema = z.object({
  health: health.describe("Of its objects now: the worst of them"),
  healthDetail: z.string().optional(),
  healthCheckedAt: timeSchema.optional().describe("Absent until its objects have been looked at after its last change"),
  ailing: z
    .array(z.object({ target: targetSchema, health, detail: z.string().optional(), missing: flagSchema }))
    .describe("Up to 50 of the objects that are not healthy, worst first"),
});
export type StackHealth = z.infer<typeof stackHealthSchema>;
export type AilingObject = StackHealth["ailing"][number];

export const stackSummarySchema = stackHealthSchema.extend({
  ...stackIdSchema.shape,
  name: z.string().describe("The same as `stack`, which is what an intent calls it"),
  revision: z.int().describe("The newest revision's number. 0 while no apply has run to its end."),
  objectCount: z.int(),
  deleted: z.boolean(),
  lastChange: changeSummarySchema.describe("The last change that ran on it"),
  partDone: flagSchema.describe("That is a sequence which has not succeeded, but whose part for this stack has"),
  drift: driftSchema.omit({ objects: true }).optional().describe("Absent until it is checked after its last change"),
});
export type StackSummary = z.infer<typeof stackSummarySchema>;

export const revisionSummarySchema = z.object({
  number: z.int(),
  createdAt: timeSchema,
  objectCount: z.int(),
  change: changeLinkSchema.extend({ title: z.string(), reason: z.string(), requester: personSchema }),
  health: z.enum(healths).optional().describe("Of its rollout, as last seen"),
  source: sourceSchema.extend({ commit: z.string() }).optional(),
  chart: chartSummarySchema.optional(),
  promoted: promotedSchema
    .optional()
    .describe("What had last been promoted into the stack, by this revision or before"),
});
export type RevisionSummary = z.infer<typeof revisionSummarySchema>;

export const stackViewSchema = stackSummarySchema.extend({
  objects: z.array(targetSchema).describe("The inventory"),
  revisions: z.array(revisionSummarySchema).describe("Newest first"),
  drift: driftSchema.optional(),
});
export type StackView = z.infer<typeof stackViewSchema>;

export const revisionViewSchema = revisionSummarySchema.extend({
  chart: appliedChartSchema.optional(),
  files: z
    .array(fileSchema)
    .describe("The manifests as they were given, with Secrets masked. Sent back, the masks keep their values."),
  objects: z.array(anyObjectSchema).describe("Exactly what was sent to the cluster, with Secrets masked"),
});
export type RevisionView = z.infer<typeof revisionViewSchema>;

export const revisionDiffSchema = z.object({ from: z.int(), to: z.int(), steps: z.array(stepViewSchema) });
export type RevisionDiff = z.infer<typeof revisionDiffSchema>;

export const repositoryListSchema = listOf(z.object({ url: z.string() }));
export type RepositoryList = z.infer<typeof repositoryListSchema>;

/** A Git ref whose commits become changes to a stack. */
export const trackedRefViewSchema = z.object({
  ...stackIdSchema.shape,
  source: sourceSchema,
  chart: chartInGitSchema.optional().describe("If the ref holds a chart"),
  owner: z.string().describe("The email of the person in whose name changes are requested"),
  commit: z.string().optional().describe("Where the ref stood when it was last fetched"),
  changeId: z.string().optional().describe("The newest change that was opened for it"),
  checkedAt: timeSchema.optional(),
  error: z.string().optional().describe("Why the last look failed, or why the commit could not be proposed"),
});
export type TrackedRefView = z.infer<typeof trackedRefViewSchema>;

export const trackedRefListSchema = listOf(trackedRefViewSchema);
export type TrackedRefList = z.infer<typeof trackedRefListSchema>;
