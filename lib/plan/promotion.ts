import { z } from "zod";
import type { Choose, Parting, Side } from "@/lib/diff/promote";
import { promotedSchema } from "@/lib/intents/stack";
import { printFieldPath, type FieldPath } from "@/lib/kube/field-path";
import { anyJsonSchema, flagSchema } from "@/lib/kube/schemas";
import type { Place } from "@/lib/kube/target";

const differenceSchema = z.object({
  subject: z.string().describe("An object, as Kind/name or Kind/namespace/name, or else `chart` or `values`"),
  path: z.string().describe("A field of it. Empty for the whole."),
  source: anyJsonSchema.optional().describe("Absent where the source has none. A whole object is given as `(exists)`."),
  target: anyJsonSchema.optional(),
});
export type PromotionDifference = z.infer<typeof differenceSchema>;

const conflictSchema = differenceSchema.extend({
  name: z.string().describe("What `promote.take` and `promote.keep` call it"),
  base: anyJsonSchema.optional(),
  settled: z.enum(["source", "target"]).optional().describe("Whose value the requester has chosen"),
});
export type PromotionConflict = z.infer<typeof conflictSchema>;

export const promotionViewSchema = promotedSchema.extend({
  base: z
    .object({ revision: z.int(), found: z.enum(["promoted", "closest"]) })
    .optional()
    .describe("The source's revision from which changes are carried. Absent where the target gets a copy."),
  kept: z.array(differenceSchema).describe("Where the target goes on differing from the source, besides conflicts"),
  conflicts: z.array(conflictSchema).describe("What both have changed"),
  hidesSource: flagSchema.describe("Your grants do not cover the source, so its values are left out"),
});
export type PromotionView = z.infer<typeof promotionViewSchema>;

/** Secrets are masked in it from the start. `places` are the source's. */
export type Promotion = Omit<PromotionView, "hidesSource"> & { places: Place[] };
export type Partings = Pick<Promotion, "kept" | "conflicts">;

/** Stands for an object that one stack has and the other lacks. */
export const exists = "(exists)";

export function nameOfDifference({ subject, path }: Pick<PromotionDifference, "subject" | "path">): string {
  return path ? `${subject}:${path}` : subject;
}

/** The requester's choices, by the names of conflicts. */
export type Settlements = ReadonlyMap<string, Side>;

/** An open conflict blocks the plan, so which value it has meanwhile only matters to the rest of the merge. */
export function chooserFor(subject: string, settlements: Settlements): Choose {
  return (at) => settlements.get(nameOfDifference({ subject, path: printFieldPath(at) })) ?? "target";
}

export function partingsOf(
  subject: string,
  { kept = [], conflicts = [] }: { kept?: Parting[]; conflicts?: Parting[] },
  settlements: Settlements,
): Partings {
  const placed = (at: FieldPath): { subject: string; path: string } => ({ subject, path: printFieldPath(at) });
  return {
    kept: kept.map(({ at, source, target }) => ({ ...placed(at), source, target })),
    conflicts: conflicts.map(({ at, ...values }) => {
      const name = nameOfDifference(placed(at));
      return { name, ...placed(at), ...values, settled: settlements.get(name) };
    }),
  };
}

export function joinPartings(all: Partings[]): Partings {
  return { kept: all.flatMap(({ kept }) => kept), conflicts: all.flatMap(({ conflicts }) => conflicts) };
}

/** An approver of the target need have no grant on the source, and then learns only what is written. */
export function viewPromotion({ places, ...promotion }: Promotion, maySee: (place: Place) => boolean): PromotionView {
  if (places.every(maySee)) return promotion;
  return {
    ...promotion,
    kept: promotion.kept.map(({ source, ...difference }) => difference),
    conflicts: promotion.conflicts.map(({ source, base, ...conflict }) => conflict),
    hidesSource: true,
  };
}
