import { z } from "zod";
import { chartIdSchema } from "@/lib/intents/chart";
import { stackIdSchema } from "@/lib/intents/stack";
import { timeSchema } from "@/lib/kube/schemas";
import { changeSummarySchema } from "./changes";
import { stackSummarySchema } from "./stacks";

const comparisonSchema = z.object({
  source: stackIdSchema.describe("The stack that comes before it, and that a promotion would be from"),
  state: z
    .enum(["behind", "differs", "same"])
    .describe(
      "`behind`: the source has changed in a way that this one has not followed. " +
        "`differs`: it has another version, and not an earlier one of the source. `same`: it has the source's version.",
    ),
  differences: z
    .array(z.object({ name: z.string(), here: z.string(), source: z.string() }))
    .describe("The chart, the images or the commit whose versions differ. Empty if it is behind in other fields."),
});
export type Comparison = z.infer<typeof comparisonSchema>;

const versionSchema = z.object({
  chart: chartIdSchema.pick({ name: true, version: true, appVersion: true }).optional(),
  images: z.array(z.string()).describe("Those of its main workload first, and without those of hooks"),
  commit: z.string().optional(),
});
export type Version = z.infer<typeof versionSchema>;

/** One stack in one cluster. */
export const instanceSchema = stackSummarySchema
  .pick({ revision: true, health: true, healthDetail: true, healthCheckedAt: true, drift: true, partDone: true })
  .extend({
    ...stackIdSchema.shape,
    lastChange: changeSummarySchema.pick({ id: true, number: true, status: true }),
    version: versionSchema.optional().describe("Of its newest revision. Absent if it has none that can be read."),
    appliedAt: timeSchema.optional().describe("When that revision was made"),
    comparison: comparisonSchema
      .optional()
      .describe("Absent if no stack comes before it, or they have nothing to compare"),
  });
export type Instance = z.infer<typeof instanceSchema>;

const columnSchema = z.object({
  environment: z.string().optional().describe("A cluster with none has a column of its own"),
  clusters: z.array(z.string()),
});
export type VersionColumn = z.infer<typeof columnSchema>;

const rowSchema = stackIdSchema.omit({ cluster: true }).extend({
  instances: z.array(instanceSchema).describe("In the order of the columns. The row has the name of the first."),
});
export type VersionRow = z.infer<typeof rowSchema>;

export const versionsSchema = z.object({
  columns: z.array(columnSchema).describe("In the order of the configuration, but with production last"),
  items: z.array(rowSchema).describe("By namespace and name"),
});
export type Versions = z.infer<typeof versionsSchema>;
