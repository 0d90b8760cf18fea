import { diffObjects, type Difference } from "@/lib/diff/diff";
import { printFieldPath } from "@/lib/kube/field-path";
import { canonicalJson } from "@/lib/kube/json-text";
import { overlap } from "./attribution";
import { changed, type Turn } from "./passes";
import type { Rule } from "./rule";

export type Conflict = { field: string; earlier: Rule; later: Rule };

/** Each is compared with all the others, and a trace has room for a few. */
const mostFields = 1000;

/** Adding to a list or an empty map takes nothing from the rule that wrote it. */
function onlyAdds({ before, after }: Difference): boolean {
  if (!Array.isArray(before) || !Array.isArray(after)) return before === undefined;
  return canonicalJson(before) === canonicalJson(after.slice(0, before.length));
}

/** The fields that one rule set and a later one, in the same pass, set to something else. */
export function conflictsIn(pass: Turn[]): Conflict[] {
  const turns = changed(pass);
  if (turns.length < 2) return [];
  const writes: (Difference & { rule: Rule })[] = [];
  for (const { rule, before, after } of turns) {
    const room = mostFields - writes.length;
    if (room > 0)
      writes.push(
        ...diffObjects(before, after)
          .slice(0, room)
          .map((one) => ({ rule, ...one })),
      );
  }
  return writes.flatMap((later, i) => {
    const adds = onlyAdds(later);
    const undone = (earlier: Difference): boolean => !adds || earlier.after === undefined;
    const earlier = writes.findLast(
      (one, j) => j < i && one.rule !== later.rule && undone(one) && overlap(one.at, later.at),
    );
    return earlier ? [{ field: printFieldPath(later.at), earlier: earlier.rule, later: later.rule }] : [];
  });
}
