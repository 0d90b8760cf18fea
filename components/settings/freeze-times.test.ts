import { expect, test } from "vitest";
import { describeFreezeTimes } from "./freeze-times";

test.for([
  ["0 17 * * FRI", "0 8 * * MON", "Starts at 17:00 on Friday. Ends at 08:00 on Monday"],
  ["0 18 * * *", "0 8 * * MON-FRI", "Starts at 18:00, every day. Ends at 08:00, Monday through Friday"],
  [
    "0 0 20 12 *",
    "0 0 1 * +MON",
    "Starts at 00:00, on day 20 of the month in December. Ends by the pattern 0 0 1 * +MON",
  ],
  ["2026-11-27T00:00:00", "2026-12-01T18:30:00", "From 27 Nov 2026, 00:00 until 1 Dec 2026, 18:30"],
])("a freeze from %s until %s reads: %s", ([from, until, words]) => {
  expect(describeFreezeTimes({ from, until, timeZone: "Asia/Tokyo" })).toBe(`${words} (Asia/Tokyo)`);
});
