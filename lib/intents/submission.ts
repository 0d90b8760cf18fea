import { z } from "zod";
import { intentSchema } from "./intent";
import { emailSchema } from "./person-names";

const longestText = 10_000;

/** Something that a person wrote, such as a reason or a comment. */
export function proseSchema(what: string): z.ZodString {
  return z
    .string({ error: `${what} is required, as text.` })
    .trim()
    .max(longestText, `${what} is longer than the limit of 10,000 characters.`)
    .refine((text) => !/[\0\p{Cs}]/u.test(text), `${what} holds a character that is not text.`);
}

export function requiredProseSchema(what: string): z.ZodString {
  return proseSchema(what).min(1, `${what} is required.`);
}

export const digestSchema = z.string({ error: "The digest of the plan is required." }).min(1).max(200);

export const runSchema = z.union(
  [z.enum(["auto", "manual"]), z.strictObject({ at: z.iso.datetime({ offset: true }) })],
  { error: 'Run must be "auto", "manual" or {"at": "<RFC 3339 time>"}.' },
);
export type WhenToRun = z.infer<typeof runSchema>;

export const onFailureSchema = z
  .enum(["stop", "revert"], 'onFailure must be "stop" or "revert".')
  .describe("With `revert`, the review covers the way back, which runs if the change fails or degrades");
export type OnFailure = z.infer<typeof onFailureSchema>;

export const submissionSchema = z.strictObject({
  intent: intentSchema,
  reason: requiredProseSchema("The reason"),
  run: runSchema.default("auto"),
  onFailure: onFailureSchema.optional(),
  digest: digestSchema.optional(),
  /** Run it at once, without approval. The reason has to say why. */
  breakGlass: z.boolean().optional(),
  /** The email of the person whom the request is made for. A service account has to give it. */
  onBehalfOf: emailSchema.optional(),
  supersede: z.boolean().optional().describe("Withdraw the requester's own waiting proposals for the same stack"),
});
export type Submission = z.input<typeof submissionSchema>;
