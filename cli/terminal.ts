// Control characters but tab and line feed, and those that reorder or break a line.
const unsafe = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

/** Spells out what a terminal would obey. The escapes are those of JSON, so JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(unsafe, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
