import { z } from "zod";
import type { JsonObject } from "@/lib/kube/json";
import { trimmedText } from "@/lib/kube/names";
import { pathSchema, sourceSchema } from "./source";

export const longestValues = 1024 * 1024;

export const chartRepositoryUrlSchema = trimmedText("The chart repository")
  .max(1024, "The chart repository's address is longer than the limit of 1,024 characters.")
  .regex(/^(https|oci):\/\/[\w[][^\s?#\\]*$/, "A chart repository's address starts with https:// or oci://.")
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "The chart repository's address must not hold credentials.")
  .overwrite((url) => url.replace(/\/+$/, ""));

export const chartNameSchema = trimmedText("The chart's name").regex(
  /^[A-Za-z0-9][\w.-]{0,249}$/,
  "A chart's name has letters, digits, dots, dashes and underscores.",
);

export const chartVersionSchema = trimmedText("The chart's version").regex(
  /^[ -~]{1,128}$/,
  "Give the chart's version, such as 1.2.3.",
);

export const publishedChartSchema = z.strictObject({
  repository: chartRepositoryUrlSchema.describe("An address that is listed under `chartRepositories`"),
  name: chartNameSchema,
  version: chartVersionSchema.describe("A version, or a range such as ^1.2, of which the newest is taken"),
});

export const chartInGitSchema = sourceSchema.extend({
  valuesFiles: z
    .array(pathSchema, "The values files must be a list.")
    .max(20, "At most 20 values files can be named.")
    .optional()
    .describe("Files in the repository, from its root or from the chart's folder. Later ones win."),
});
export type ChartInGit = z.infer<typeof chartInGitSchema>;

const uploaded = z.strictObject({
  archive: z.string("The archive must be base64 text.").describe("A packaged chart, in base64. Answers leave it out."),
});

/** Where a stack's chart comes from. */
export const chartSourceSchema = z.union([publishedChartSchema, chartInGitSchema, uploaded], {
  error: "A chart is {repository, name, version}, {git, ref, path, valuesFiles} or {archive}.",
});
export type ChartSource = z.infer<typeof chartSourceSchema>;

export const valuesSchema = z
  .string("The values must be YAML text.")
  .max(longestValues, "The values are longer than the limit of 1 MiB.");

/** The values of a change's earlier version, in clear. An amendment's masks stand for those at `hidden`. */
export type KeptValues = { values: JsonObject; hidden: (string | number)[][] };

/** Which chart a source gave. */
export const chartIdSchema = z.object({
  name: z.string(),
  version: z.string(),
  appVersion: z.string().optional(),
  digest: z.string().describe("Of the chart's archive: sha256:…"),
});
export type ChartId = z.infer<typeof chartIdSchema>;

/** `archive` is in base64, and holds the chart's dependencies. */
export const pinnedChartSchema = chartIdSchema.extend({ archive: z.string() });
export type PinnedChart = z.infer<typeof pinnedChartSchema>;

/** A source as it is shown and kept, which is without an uploaded archive. */
export function shownSource(source: ChartSource): ChartSource {
  return "archive" in source ? { archive: "" } : source;
}
