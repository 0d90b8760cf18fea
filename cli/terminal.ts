import picocolors from "picocolors";

export type Colours = ReturnType<typeof picocolors.createColors>;

// Control characters but tab and line feed, and those that reorder or break a line.
const unsafe = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

// These take no room, so two values that differ would look alike. Joiners belong in emoji and in some scripts.
const invisible = /[^\P{Cf}\u200c\u200d]|(?<!\P{ASCII})[\u200c\u200d]/gu;

const escaped = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Spells out what a terminal would obey. The escapes are those of JSON, so JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(unsafe, escaped);
}

/** For text that stands within a line of ours, and must not be able to start one of its own. */
export function oneLine(text: string): string {
  return printable(text).replace(invisible, escaped).replaceAll("\n", "\\n");
}

export function coloursFor({ isTTY }: { isTTY?: boolean }, env: Partial<NodeJS.ProcessEnv> = process.env): Colours {
  const wanted = env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : isTTY === true && env.TERM !== "dumb";
  return picocolors.createColors(wanted && !env.NO_COLOR);
}
