import type { ClusterWrite } from "./cluster-log";
import type { Verdict } from "./judge";
import type { Outcome } from "./scenario";
import { wayBackEntry } from "./story";

type Broken = Verdict & { chain: string[] };
type Run = Outcome & { database: string; writes: ClusterWrite[]; broken: Broken };

const promises: Record<keyof Broken, string> = {
  unapproved: "Writes without an approval",
  early: "Stages started too early",
  reverts: "Reverts missing, doubled or unreviewed",
  repeated: "Writes or changes repeated",
  lost: "Acknowledged changes or decisions lost",
  running: "Changes left running",
  misreported: "Steps reported wrongly",
  chain: "Wrong answers of `audit verify`",
};

/** A Markdown table with a column for each run, and then each failed change, way back and broken promise in words. */
export function report(runs: Run[]): string {
  const row = (title: string, cell: (run: Run) => number | string): string =>
    `| ${[title, ...runs.map(cell)].join(" | ")} |`;
  const all = (of: (run: Run) => string[]): string[] => [...new Set(runs.flatMap(of))].sort();
  return [
    row("", ({ database }) => database),
    row("---", () => "---"),
    row("Changes", ({ changes }) => changes.length),
    ...all(({ changes }) => changes.map(({ status }) => status)).map((status) =>
      row(`Ended as ${status}`, ({ changes }) => changes.filter((change) => change.status === status).length),
    ),
    row("Of which sequences", ({ changes }) => changes.filter(({ type }) => type === "sequence").length),
    row("Of which automatic reverts", ({ changes }) => changes.filter(({ reverts }) => reverts).length),
    row(
      "Runs resumed",
      ({ changes }) =>
        changes.flatMap(({ timeline }) => timeline).filter(({ action }) => action === "change.resumed").length,
    ),
    row("Writes in the API server's log", ({ writes }) => writes.length),
    ...all(({ faults }) => [...faults.keys()]).map((fault) =>
      row(`Fault: ${fault}`, ({ faults }) => faults.get(fault) ?? 0),
    ),
    // Object.keys forgets the type of the keys.
    ...(Object.keys(promises) as (keyof Broken)[]).map((key) => row(promises[key], ({ broken }) => broken[key].length)),
    "",
    ...runs.flatMap(({ database, changes, broken }) => [
      ...changes
        .filter(({ status }) => status === "failed")
        .map(({ title, statusDetail }) => `${database}: ${title} failed. ${statusDetail}`),
      ...changes.flatMap((change) => {
        const said = wayBackEntry(change)?.details.summary;
        const ends = changes.filter(({ reverts }) => reverts?.id === change.id).map(({ status }) => ` (${status})`);
        return said ? `${database}: ${change.title}: ${said}${ends.join("")}` : [];
      }),
      ...Object.values(broken)
        .flat()
        .map((fault) => `${database}: BROKEN. ${fault}`),
    ]),
  ].join("\n");
}
