import { z } from "zod";
import { podTroubleSchema } from "@/lib/kube/pod-faults";
import { flagSchema, timeSchema } from "@/lib/kube/schemas";
import { targetSchema } from "@/lib/kube/target";
import { changeLinkSchema } from "./reverts";

const ailingPodSchema = podTroubleSchema.extend({
  eviction: changeLinkSchema.optional().describe("For one that is stuck: the open change that would evict it"),
  logs: z
    .array(z.object({ container: z.string(), text: z.string() }))
    .optional()
    .describe("For a hook that is gone: the last lines of each container's log. It takes a grant with `logs: true`."),
});
export type AilingPod = z.infer<typeof ailingPodSchema>;

const warningEventSchema = z.object({ about: z.string(), reason: z.string(), message: z.string(), at: timeSchema });
export type WarningEvent = z.infer<typeof warningEventSchema>;

/** A workload whose rollout has not finished or whose containers crash, or a hook that has not succeeded. */
const ailingSchema = z.object({
  target: targetSchema,
  detail: z.string(),
  unreadyPods: z.int().describe("It also counts those that are ready again after a crash"),
  pods: z.array(ailingPodSchema).describe("The first few of them"),
  events: z.array(warningEventSchema),
  gone: flagSchema.describe("It is a hook that has been deleted since. This is how it was when it failed."),
});
export type Ailing = z.infer<typeof ailingSchema>;

export const causeSchema = z.object({
  items: z.array(ailingSchema.extend({ cluster: z.string() })).describe("The first few of `total`"),
  total: z.int(),
});
export type Cause = z.infer<typeof causeSchema>;
