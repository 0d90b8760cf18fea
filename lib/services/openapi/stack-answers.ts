import { z } from "zod";
import { objectHealths } from "@/lib/health/verdict";
import { sourceSchema } from "@/lib/intents/source";
import { stackIdSchema } from "@/lib/intents/stack";
import type { Drift, RevisionDiff, RevisionSummary, RevisionView, StackSummary, StackView } from "@/lib/wire/stacks";
import { changeLink, changeSummary, person } from "./change-answers";
import { answer, anyObject, flag, time } from "./component";
import { field, step, target } from "./plan-answers";

const drift = answer<Drift>()("Drift", {
  state: z.enum(["in-sync", "drifted", "unknown"]),
  checkedAt: time,
  error: z.string().optional(),
  objects: z.array(
    z.object({ target, missing: flag, fields: z.array(field.extend({ manager: z.string().optional() })) }),
  ),
});

export const stackSummary = answer<StackSummary>()("StackSummary", {
  ...stackIdSchema.shape,
  name: z.string(),
  revision: z.int(),
  objectCount: z.int(),
  deleted: z.boolean(),
  health: z.enum(objectHealths).describe("Of its objects now: the worst of them"),
  healthDetail: z.string().optional(),
  healthCheckedAt: time.optional(),
  ailing: z
    .array(z.object({ target, health: z.enum(objectHealths), detail: z.string().optional(), missing: flag }))
    .describe("Up to 50 of the objects that are not healthy, worst first"),
  lastChange: changeSummary,
  drift: drift.omit({ objects: true }).optional(),
});

const revisionSummary = answer<RevisionSummary>()("RevisionSummary", {
  number: z.int(),
  createdAt: time,
  objectCount: z.int(),
  change: changeLink.extend({ title: z.string(), reason: z.string(), requester: person }),
  health: changeSummary.shape.health.describe("Of its rollout, as last seen"),
  source: z.object({ ...sourceSchema.shape, commit: z.string() }).optional(),
});

export const stack = answer<StackView>()("Stack", {
  ...stackSummary.shape,
  objects: z.array(target),
  revisions: z.array(revisionSummary),
  drift: drift.optional(),
});

export const revision = answer<RevisionView>()("Revision", {
  ...revisionSummary.shape,
  files: z.array(z.object({ path: z.string(), content: z.string() })),
  objects: z.array(anyObject),
});

export const revisionDiff = answer<RevisionDiff>()("RevisionDiff", {
  from: z.int(),
  to: z.int(),
  steps: z.array(step),
});
