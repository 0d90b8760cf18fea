/** The text of one document, with its `---` line and comments. `start` and `line` place it in its file. */
export type Piece = { text: string; start: number; line: number };

/** Counts the line breaks before `end`. */
export function breaksIn(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Calls back for each bracket outside double quotes, with the number of brackets around it. */
export function scanBrackets(text: string, visit: (bracket: string, at: number, depth: number) => void): void {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (character === "{" || character === "[") visit(character, at, depth++);
    else if (character === "}" || character === "]") visit(character, at, --depth);
  }
}

/** JSON objects may follow one another with nothing between, as jq prints them. */
function splitJsonStream(text: string): string[] {
  if (!/^\s*\{\s*"/.test(text)) return [text];
  const starts = [0];
  const nextObject = /\s*(?=\{)/y;
  scanBrackets(text, (bracket, at, depth) => {
    nextObject.lastIndex = at + 1;
    if (bracket === "}" && depth === 0 && nextObject.test(text)) starts.push(nextObject.lastIndex);
  });
  return starts.map((start, i) => text.slice(start, starts[i + 1]));
}

// A byte-order mark stands in the middle of files that were joined with cat.
const separator = /(?<=\n)\uFEFF?---(?=[ \t\r\n]|$)/g;
const contentLine = /(?:^|[\r\n])\uFEFF?(?:---[ \t]|(?!---\s|---$|\.\.\.\s|\.\.\.$|%))[ \t]*[^ \t\r\n#\uFEFF]/;

/** Cuts at `---` before parsing, as kubectl does, so one broken document hides no other. Skips the empty ones. */
export function* splitDocuments(file: string): Generator<Piece> {
  // A carriage return alone ends a line too. This keeps every offset.
  const content = file.replace(/\r(?!\n)/g, "\n");
  let [start, line] = [0, 1];
  while (start < content.length) {
    separator.lastIndex = start + 1;
    const whole = content.slice(start, separator.exec(content)?.index);
    const hasContent = contentLine.test(whole);
    for (const text of hasContent ? splitJsonStream(whole) : [whole]) {
      if (hasContent) yield { text, start, line };
      start += text.length;
      line += breaksIn(text);
    }
  }
}
