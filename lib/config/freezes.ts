import { z } from "zod";
import { nextTime } from "@/lib/workflow/freezes";
import { name, scope } from "./policy-scope";

const localTime = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d$/;

const moment = z
  .string()
  .trim()
  .transform((text) => (localTime.test(text) ? `${text.replace(" ", "T")}:00` : text));

const isOnce = (text: string): boolean => text.includes(":");

function canTime(pattern: string, timeZone: string): boolean {
  const isWellFormed = isOnce(pattern)
    ? z.iso.datetime({ local: true }).safeParse(pattern).success && !pattern.endsWith("Z")
    : pattern.split(/\s+/).length === 5;
  try {
    return isWellFormed && nextTime(pattern, timeZone, new Date(0)) !== null;
  } catch {
    return false;
  }
}

export const freeze = z
  .strictObject({ name, match: scope.default({}), from: moment, until: moment, timeZone: z.string() })
  .superRefine(({ from, until, timeZone }, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (!canTime("0 0 * * *", timeZone)) return refuse("timeZone", "must be a time zone, such as Europe/Berlin or UTC");
    const help = 'must be a local time such as "2026-12-24 12:00", or a cron pattern of five fields';
    if (!canTime(from, timeZone)) return refuse("from", help);
    if (!canTime(until, timeZone)) return refuse("until", help);
    if (isOnce(from) !== isOnce(until))
      return refuse("until", "must be of the same form as `from`: both times, or both patterns");
    if (isOnce(from) ? until <= from : until === from) refuse("until", "must come after `from`");
  });
