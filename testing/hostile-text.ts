import fc from "fast-check";

const pieces = [
  ".",
  "..",
  "/",
  "\\",
  "%",
  "%2e",
  "%2F",
  "%252e",
  "?",
  "#",
  "&",
  ";",
  " ",
  "\t",
  "\n",
  "\0",
  "\u00a0",
  "\uff0e",
  "\ud800",
  "a",
  "b",
  "한",
];

/** Text made to escape from one segment of a URL path. */
export const hostileSegment = fc.oneof(
  { weight: 3, arbitrary: fc.string({ unit: fc.constantFrom(...pieces), maxLength: 3 }) },
  fc.string({ unit: "binary", maxLength: 8 }),
);
