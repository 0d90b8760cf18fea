import { groupBy } from "@/lib/impact/gather";
import { exceptName } from "@/lib/intents/stack";
import { describeTarget, type Target } from "@/lib/kube/target";
import type { Finding } from "@/lib/plan/finding";
import type { AppliedObject } from "@/lib/plan/plan";
import type { KnownStack } from "@/lib/planning/preview/planning";
import type { Entry } from "./entries";
import type { StackApply } from "./origin";
import type { Applying } from "./preview-entries";

const withLowerKind = (name: string): string => name.replace(/^[^/]*/, (kind) => kind.toLowerCase());

/** Each way to write an object's name in `except`. */
function spellingsOf(target: Target, home: string): string[] {
  const [qualified = ""] = exceptName(target).split("/");
  const places = [
    ...(target.namespace ? [`${target.namespace}/`] : []),
    ...((target.namespace ?? home) === home ? [""] : []),
  ];
  return [...new Set([qualified, target.kind])].flatMap((kind) =>
    places.map((place) => withLowerKind(`${kind}/${place}${target.name}`)),
  );
}

/** Sorts a restore's objects into those that it writes and those that it leaves out. Any other apply writes them all. */
export function chooseToRestore(
  { restore, revision, except = [], namespace }: StackApply,
  stack: KnownStack | undefined,
  all: Entry[],
): { entries: Entry[]; excepted: Entry[]; findings: Finding[] } {
  if (!restore) return { entries: all, excepted: [], findings: [] };
  if (revision?.number !== stack?.revision) {
    const message = `Only the newest revision, ${stack?.revision}, can be restored. To go back to another, roll back.`;
    return { entries: all, excepted: [], findings: [{ code: "not-newest-revision", severity: "blocker", message }] };
  }
  const spelled = all.flatMap((entry) => spellingsOf(entry.target, namespace).map((name) => ({ name, entry })));
  const byName = groupBy(spelled, ({ name }) => name);
  const excepted = new Set<Entry>();
  const findings: Finding[] = [];
  for (const name of except) {
    const [found, ...others] = byName.get(withLowerKind(name.trim())) ?? [];
    if (!found) {
      const message = `The revision has no object ${name} to leave out. Name one as Kind/name, or as Kind/namespace/name.`;
      findings.push({ code: "not-found", severity: "blocker", message });
    } else if (others.length > 0) {
      const names = [found, ...others].map(({ entry }) => exceptName(entry.target)).join(" or ");
      findings.push({
        code: "ambiguous-kind",
        severity: "blocker",
        message: `${name} could be ${names}. Name one so.`,
      });
    } else excepted.add(found.entry);
  }
  for (const { target } of excepted) {
    const message = `${describeTarget(target)} is left out of the restore, so whatever drift it has stays.`;
    findings.push({ code: "left-out", severity: "info", target, message });
  }
  return { entries: all.filter((entry) => !excepted.has(entry)), excepted: [...excepted], findings };
}

/** Objects that a restore leaves out, for its revision. Their drift is still measured from where it was before. */
export async function asLastApplied(applying: Applying, excepted: Entry[]): Promise<AppliedObject[] | undefined> {
  const objects: AppliedObject[] = [];
  for (const { target, served } of excepted) {
    const last = applying.history.lastApplied(target);
    if (!last) continue;
    const live = served ? await applying.readLive(target) : undefined;
    const approved = live && (await applying.history.approvedCount(target, live));
    objects.push({ ...last, dueReplicas: approved ?? last.dueReplicas });
  }
  return objects.length > 0 ? objects : undefined;
}
