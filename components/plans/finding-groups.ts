import type { SharedFinding } from "./stage-groups";

export type FindingGroup = [first: SharedFinding, ...alike: SharedFinding[]];

const fewestToGroup = 4;

/** Many findings of one code and severity become one group, so that they cannot bury a different one. */
export function groupFindings(findings: SharedFinding[]): FindingGroup[] {
  const groups = new Map<string, FindingGroup>();
  for (const finding of findings) {
    const key = `${finding.severity} ${finding.code}`;
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  return [...groups.values()].flatMap((group) =>
    group.length >= fewestToGroup ? [group] : group.map((finding): FindingGroup => [finding]),
  );
}
