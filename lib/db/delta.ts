/** A text in terms of another: each part is either new text, or the start and length of a stretch of the other. */
export type Delta = (string | [start: number, length: number])[];

const block = 32;
// About what a stretch takes as JSON.
const stretchSize = 14;

/**
 * As in rsync, the base is indexed in blocks, which are looked for at every offset of the text. Undefined as soon as the
 * delta would take more than `most` characters.
 */
export function deltaOf(base: string, text: string, most: number): Delta | undefined {
  const blocks = new Map<string, number>();
  for (let at = base.length - block; at >= 0; at -= block) blocks.set(base.slice(at, at + block), at);
  const delta: Delta = [];
  let [done, size] = [0, 0];
  for (let at = 0; at + block <= text.length; at++) {
    if (size + at - done > most) return undefined;
    const found = blocks.get(text.slice(at, at + block));
    if (found === undefined) continue;
    const shift = found - at;
    let [start, end] = [at, at + block];
    while (start > done && text.charCodeAt(start - 1) === base.charCodeAt(start - 1 + shift)) start--;
    while (text.charCodeAt(end) === base.charCodeAt(end + shift)) end++;
    if (start > done) delta.push(text.slice(done, start));
    delta.push([start + shift, end - start]);
    size += start - done + stretchSize;
    [done, at] = [end, end - 1];
  }
  return size + text.length - done > most ? undefined : [...delta, text.slice(done)];
}

export function applyDelta(base: string, delta: Delta): string {
  return delta.map((part) => (typeof part === "string" ? part : base.slice(part[0], part[0] + part[1]))).join("");
}
