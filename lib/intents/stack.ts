import { z } from "zod";
import { clusterNameSchema, namespaceSchema, stackNameSchema } from "@/lib/kube/names";
import { sourceSchema } from "./source";

/** A stack's identity. */
export const stackIdSchema = z.strictObject({
  cluster: clusterNameSchema,
  namespace: namespaceSchema,
  stack: stackNameSchema,
});
export type StackId = z.infer<typeof stackIdSchema>;

const fileSchema = z.strictObject({
  path: z
    .string("A file's path must be text.")
    .max(1024, "A file's path is longer than the limit of 1,024 characters.")
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "A file's path must not contain control characters."),
  content: z.string("A file's content must be text."),
});

const revisionSchema = z.strictObject({
  number: z.int32("A revision's number must be a whole number.").min(1, "Revisions are numbered from 1."),
  /** Another stack, to promote from. Without it the revision is one of this stack's own. */
  of: stackIdSchema.optional(),
});

export const stackApplySchema = stackIdSchema
  .extend({
    type: z.literal("stack-apply"),
    manifests: z.string("The manifests must be text.").optional(),
    files: z.array(fileSchema).optional(),
    source: sourceSchema.optional(),
    revision: revisionSchema.optional(),
    prune: z.boolean().optional(),
    takeOver: z.boolean().optional(),
    replace: z.boolean().optional(),
    /** Also removes the fields that others have added since the revision was applied. */
    restore: z.boolean().optional(),
  })
  .refine(
    ({ manifests, files, source, revision }) =>
      [manifests, files, source, revision].filter((origin) => origin !== undefined).length === 1,
    { error: "Give exactly one of manifests, files, source and revision.", path: ["manifests"] },
  )
  .refine(({ restore, revision }) => !restore || (revision !== undefined && revision.of === undefined), {
    error: "Restoring takes one of the stack's own revisions.",
    path: ["restore"],
  });

export const stackDeleteSchema = stackIdSchema.extend({ type: z.literal("stack-delete") });

/** What a Git source gave when the change was requested. The server adds it, and every later plan uses it. */
export const pinSchema = z.strictObject({
  commit: z.string(),
  authors: z.array(z.string()),
  files: z.array(fileSchema),
});
export type Pin = z.infer<typeof pinSchema>;

export function stackIdOf({ cluster, namespace, stack }: StackId): StackId {
  return { cluster, namespace, stack };
}

export function stackName({ namespace, stack }: Omit<StackId, "cluster">): string {
  return `${namespace}/${stack}`;
}

/** Stands among a change's targets. Two changes to one stack share its inventory, even if they share no object. */
export function stackLock(id: StackId): string {
  return `stack ${stackName(id)}`;
}
