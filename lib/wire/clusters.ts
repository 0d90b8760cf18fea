import { z } from "zod";
import { flagSchema } from "@/lib/kube/schemas";

export const clusterViewSchema = z.object({
  name: z.string(),
  environment: z.string().optional().describe("As the configuration gives it, such as `production`"),
  default: flagSchema.describe("A command that names no cluster means this one"),
  wholeCluster: z.boolean().describe("Whether the caller may see all namespaces and cluster-scoped objects"),
});
export type ClusterView = z.infer<typeof clusterViewSchema>;

export const clusterStatusSchema = z.union([
  z.object({ reachable: z.literal(true), version: z.string() }),
  z.object({ reachable: z.literal(false), why: z.string() }),
]);
export type ClusterStatus = z.infer<typeof clusterStatusSchema>;

export const namespaceViewSchema = z.object({ name: z.string(), mayRequest: z.boolean() });
export type NamespaceView = z.infer<typeof namespaceViewSchema>;
