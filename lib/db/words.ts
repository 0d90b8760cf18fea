const shortest = 3;
const longest = 32;
const longestSought = longest / 2;

function runsIn(text: string): string[][] {
  const runs = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  return runs.map((run) => [...run]).filter((run) => run.length >= shortest);
}

/** Some scripts have no spaces, and an index limits the size of a key. So a long run is cut into parts that overlap. */
export function wordsIn(text: string): string[] {
  const words = runsIn(text).flatMap((run) =>
    Array.from({ length: Math.max(1, Math.ceil(run.length / longestSought) - 1) }, (_, part) =>
      run.slice(part * longestSought, part * longestSought + longest).join(""),
    ),
  );
  return [...new Set(words)];
}

/** The whole word comes first. Whatever is inside a word begins one of its endings, which an index can find. */
export function endingsOf(word: string): string[] {
  const letters = [...word];
  return Array.from({ length: letters.length - shortest + 1 }, (_, start) => letters.slice(start).join(""));
}

/** Longest first. If a text holds what is sought, each of these is inside one of its words. */
export function fragmentsOf(sought: string): string[] {
  const fragments = runsIn(sought).map((run) => run.slice(0, longestSought).join(""));
  return [...new Set(fragments)].sort((a, b) => b.length - a.length);
}
