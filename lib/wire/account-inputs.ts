import { z } from "zod";

export const shortestPassword = 12;

function label(what: string): z.ZodString {
  return z
    .string({ error: `${what} is required.` })
    .trim()
    .min(1, `${what} is required.`)
    .max(100, `${what} is longer than the limit of 100 characters.`)
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), `${what} must not contain control characters.`);
}

export const emailSchema = z.string().trim().toLowerCase().pipe(z.email("That is not an email address.").max(254));
export const groupSchema = label("A group's name");
const groups = z.array(groupSchema).max(100);
const password = z
  .string({ error: "A password is required." })
  .min(shortestPassword, `A password needs at least ${shortestPassword} characters.`)
  .max(128, "A password may have at most 128 characters.");

export const idSchema = z.string().regex(/^[\w-]{1,100}$/, "That is not an id.");

export const invitationInput = z.strictObject({ email: emailSchema, groups });
export const joinInput = z.strictObject({
  token: z.string().max(200),
  name: label("Your name"),
  /** Used only by the link for the first admin. An invitation has its address already. */
  email: emailSchema.optional(),
  password,
});
export const userUpdateInput = z.strictObject({
  id: idSchema,
  groups: groups.optional(),
  disabled: z.boolean().optional(),
});
export const tokenInput = z.strictObject({
  name: label("The token's name"),
  days: z.int().min(1).max(365).default(90),
});
