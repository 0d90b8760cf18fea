/** `Number` would read "" as 0 and "1e3" as 1000. Anything but plain digits goes to the schema as it is, to be refused. */
export function wholeNumberIn(text = ""): number | string | undefined {
  if (text.trim() === "") return undefined;
  return /^-?\d+$/.test(text.trim()) ? Number(text) : text;
}
