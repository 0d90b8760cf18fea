import { z } from "zod";

export const limitsSchema = z
  .strictObject({
    // A form asks for a preview after a pause of a quarter of a second, so typing stays under 240.
    plansPerMinute: z.int().min(1).default(600),
    concurrentPlans: z.int().min(1).default(4),
  })
  .prefault({});
