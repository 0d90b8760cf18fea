import type { Finding } from "@/lib/plan/finding";

export type FindingGroup = [first: Finding, ...alike: Finding[]];

const fewestToGroup = 4;

/** Many findings of one code and severity become one group, so that they cannot bury a different one. */
export function groupFindings(findings: Finding[]): FindingGroup[] {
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
