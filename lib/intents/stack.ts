import { z } from "zod";
import { clusterNameSchema, namespaceSchema, stackNameSchema } from "@/lib/kube/names";
import { groupOf, type Target } from "@/lib/kube/target";
import type { ManifestFile } from "@/lib/kube/manifest";
import { chartSourceSchema, pinnedChartSchema, valuesSchema } from "./chart";
import { sourceSchema } from "./source";

/** A stack's identity. */
export const stackIdSchema = z.strictObject({
  cluster: clusterNameSchema,
  namespace: namespaceSchema,
  stack: stackNameSchema,
});
export type StackId = z.infer<typeof stackIdSchema>;

export const fileSchema = z.strictObject({
  path: z
    .string("A file's path must be text.")
    .max(1024, "A file's path is longer than the limit of 1,024 characters.")
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "A file's path must not contain control characters."),
  content: z.string("A file's content must be text."),
});

const revisionNumber = z.int32("A revision's number must be a whole number.").min(1, "Revisions are numbered from 1.");

const revisionSchema = z.strictObject({
  number: revisionNumber.describe("An earlier revision to apply"),
  of: stackIdSchema.optional().describe("Another stack, to copy from"),
});

const conflictNames = z
  .array(
    z.string("A conflict's name must be text.").max(4096, "A conflict's name is too long."),
    "The conflicts to settle must be a list.",
  )
  .max(5000, "At most 5,000 conflicts can be settled.");

const promoteSchema = z
  .strictObject({
    from: stackIdSchema.describe("The stack to promote from"),
    revision: revisionNumber.optional().describe("The revision to promote. By default, the newest."),
    secrets: z
      .boolean()
      .optional()
      .describe("Copy the source's Secrets and masked values too. By default, only to a stack that does not exist."),
    take: conflictNames.optional().describe("A conflict to settle with the source's value"),
    keep: conflictNames.optional().describe("A conflict to settle with the target's value"),
  })
  .refine(({ take = [], keep = [] }) => new Set([...take, ...keep]).size === new Set(take).size + new Set(keep).size, {
    error: "A conflict cannot be both taken from the source and kept.",
    path: ["keep"],
  });

/** The revision of another stack that a stack has last been brought up to, by a promotion or a copy. */
export const promotedSchema = z.object({ from: stackIdSchema, revision: z.int() });
export type Promoted = z.infer<typeof promotedSchema>;

export const stackApplySchema = stackIdSchema
  .extend({
    type: z.literal("stack-apply").describe("Apply a set of manifests"),
    manifests: z.string("The manifests must be text.").optional(),
    files: z.array(fileSchema).optional(),
    source: sourceSchema.optional(),
    chart: chartSourceSchema.optional(),
    values: valuesSchema.optional().describe("The chart's values, as YAML text"),
    regenerate: z.boolean().optional().describe("Make the chart's generated passwords and certificates anew"),
    revision: revisionSchema.optional(),
    promote: promoteSchema.optional(),
    create: z.boolean().optional().describe("Refuse if a stack of this name exists"),
    basedOn: z
      .int32("The revision that an edit is based on must be a whole number.")
      .min(0, "The revision that an edit is based on must not be negative.")
      .optional()
      .describe("The revision that the manifests were edited from. What later ones changed is kept."),
    addNamespaces: z
      .array(namespaceSchema, "The namespaces to add must be a list.")
      .max(100, "At most 100 namespaces can be added.")
      .optional()
      .describe("A namespace to create as part of the stack, unless it exists"),
    prune: z.boolean().optional().describe("Delete what has left the manifests. On by default."),
    takeOver: z.boolean().optional().describe("Overwrite fields that another manager owns"),
    replace: z.boolean().optional().describe("Delete and create again where a field is immutable"),
    restore: z.boolean().optional().describe("Also take back what others have set that the manifests do not ask for"),
    except: z
      .array(
        z
          .string("An object to leave out must be text.")
          .max(1024, "An object's name is too long.")
          .regex(/^[^/]+(\/[^/]+){1,2}$/, "Name an object to leave out as Kind/name, or as Kind/namespace/name."),
        "The objects to leave out must be a list.",
      )
      .max(5000, "A stack has at most 5,000 objects to leave out.")
      .optional()
      .describe("An object that a restore leaves as it is, as Kind/name or Kind/namespace/name"),
  })
  .refine(
    ({ manifests, files, source, chart, revision, promote }) =>
      [manifests, files, source, chart, revision, promote].filter((origin) => origin !== undefined).length === 1,
    { error: "Give exactly one of manifests, files, source, chart, revision and promote.", path: ["manifests"] },
  )
  .refine(({ promote, ...id }) => !promote || !isSameStack(promote.from, id), {
    error: "A stack cannot be promoted to itself. Choose another cluster, namespace or name.",
    path: ["promote", "from", "stack"],
  })
  .refine(({ chart, values, regenerate }) => chart || (values === undefined && !regenerate), {
    error: "Only a chart takes values, or can regenerate them.",
    path: ["values"],
  })
  .refine(({ restore, revision }) => !restore || (revision !== undefined && revision.of === undefined), {
    error: "Restoring takes one of the stack's own revisions.",
    path: ["restore"],
  })
  .refine(({ restore, except }) => restore || !except?.length, {
    error: "Only a restore can leave objects out.",
    path: ["except"],
  });

/** Undefined if the intent only says where its manifests are: in Git, a chart or a revision. */
export function filesIn({ manifests, files }: z.infer<typeof stackApplySchema>): ManifestFile[] | undefined {
  return manifests === undefined ? files : [{ path: "", content: manifests }];
}

/** How `except` names an object beyond doubt. The group and the stack's own namespace may be left off. */
export function exceptName(target: Target): string {
  const kind = [target.kind, groupOf(target)].filter(Boolean).join(".");
  return [kind, target.namespace, target.name].filter(Boolean).join("/");
}

export const stackDeleteSchema = stackIdSchema.extend({
  type: z.literal("stack-delete").describe("Delete all of a stack's objects"),
});

/** A release has the name of the stack that adopts it. */
export const helmRetireSchema = stackIdSchema.extend({
  type: z.literal("helm-retire").describe("Delete the records of the Helm release that a stack has adopted"),
});

/**
 * What a source gave when the change was requested. The server adds it, and every later plan uses it. Beside a chart,
 * `files` are its values files.
 */
export const pinSchema = z.strictObject({
  commit: z.string().optional(),
  authors: z.array(z.string()),
  files: z.array(fileSchema),
  chart: pinnedChartSchema.optional(),
});
export type Pin = z.infer<typeof pinSchema>;

export function stackIdOf({ cluster, namespace, stack }: StackId): StackId {
  return { cluster, namespace, stack };
}

export function isSameStack(one: StackId, other: StackId): boolean {
  return one.cluster === other.cluster && one.namespace === other.namespace && one.stack === other.stack;
}

export function stackName({ namespace, stack }: Omit<StackId, "cluster">): string {
  return `${namespace}/${stack}`;
}

/** Stands among a change's targets. Two changes to one stack share its inventory, even if they share no object. */
export function stackLock(id: StackId): string {
  return `stack ${stackName(id)}`;
}

export function isStackLock(key: string): boolean {
  return key.startsWith("stack ");
}
