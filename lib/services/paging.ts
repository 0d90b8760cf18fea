import { z } from "zod";

const limitHelp = "The limit must be a whole number from 1 to 500.";

export const pageInput = z.object({
  limit: z.coerce.number(limitHelp).int(limitHelp).min(1, limitHelp).max(500, limitHelp).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, "The cursor must be the `next` of an earlier page.")
    .transform(Number)
    .optional(),
});
