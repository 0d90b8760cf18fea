/**
 * A plan as a pull request's comment.
 *
 * GitHub finds mentions, references, links and emoji after it has rendered the Markdown, so a backslash does not stop
 * them. It leaves only code alone. So all that is not a plain word stands in a code span, a fence or a `<code>`.
 */
import { coloursFor, oneLine } from "@/cli/terminal";
import { describePhase } from "@/components/changes/phase-progress";
import { hasOrder, phasesToTell } from "@/components/plans/phases";
import { count } from "@/components/ui/count";
import type { Finding } from "@/lib/plan/finding";
import type { PlanView } from "@/lib/wire/plans";
import { describeClusters } from "./clusters";
import { fieldLines } from "./fields";
import { findingsOf, messageWithSites, placeInFile } from "./finding";
import { commitsOf, diffsOf, type Diff, type Showing } from "./plan";
import { stageLines, tally, wayBackLines } from "./stages";

// GitHub takes 65,536 characters. The rest is for a line or two that a job adds.
const longestComment = 65_000;
// These bound the parts before the diffs, which so keep at least half of the comment.
const room = { sentence: 600, reasons: 3000, findings: 16_000, phases: 5000, wayBack: 3000, leftOut: 400 };

const plain = coloursFor({}, {});

/** GitHub's parser knows no code span between more than 80 backticks, so long runs are spelled out. */
function literal(text: string): string {
  return oneLine(text.toWellFormed())
    .replaceAll("\t", "\\t")
    .replace(/`{16,}/g, (run) => "\\u0060".repeat(run.length));
}

function backticksAround(text: string, least: number): string {
  let ticks = "`".repeat(least);
  while (text.includes(ticks)) ticks += "`";
  return ticks;
}

function codeSpan(text: string): string {
  const [ticks, pad] = [backticksAround(text, 1), text.includes("`") ? " " : ""];
  return ticks + pad + text + pad + ticks;
}

/** Seven hexadecimal digits could name a commit. */
const isPlainWord = (word: string): boolean => /^([a-z]+('s)?|\d+)$/i.test(word) && !/^[\da-f]{7,}/i.test(word);

function clipped(text: string): string {
  return text.length > room.sentence ? `${text.slice(0, room.sentence).toWellFormed()}…` : text;
}

function prose(text: string): string {
  const words = clipped(literal(text)).split(" ").filter(Boolean);
  return words
    .map((word, i) => {
      const stop = /.[.,:;]$/.test(word) ? word.slice(-1) : "";
      const stem = word.slice(0, word.length - stop.length);
      // At the start of a line, "1." would begin a list.
      return (isPlainWord(stem) && (i > 0 || !/^\d/.test(stem)) ? stem : codeSpan(stem)) + stop;
    })
    .join(" ");
}

/** The first lines, as many as fit. */
function within(lines: string[], most: number): string[] {
  let length = 0;
  const end = lines.findIndex((line) => (length += line.length + 1) > most);
  return end === -1 ? lines : lines.slice(0, end);
}

type Part = { text: string; leftOut: string[] };

function list(heading: string, items: string[], noun: string, most: number): Part {
  const shown = within(items, most);
  return {
    text: items.length > 0 ? `${heading}\n\n${shown.join("\n")}` : "",
    leftOut: shown.length < items.length ? [count(items.length - shown.length, noun)] : [],
  };
}

const labels = { blocker: "Blocker", warning: "Warning", info: "Note" };

function findingItems(findings: Finding[]): string[] {
  return Object.entries(labels).flatMap(([severity, label]) =>
    findings
      .filter((finding) => finding.severity === severity)
      .map((finding) => {
        const about = [finding.code, placeInFile(finding)].filter(Boolean).join(", ");
        return `- **${label}:** ${prose(messageWithSites(finding))} (${codeSpan(clipped(literal(about)))})`;
      }),
  );
}

function phaseItems(plan: PlanView): string[] {
  const phases = phasesToTell(plan);
  if (plan.stages || !hasOrder(phases)) return [];
  return phases.map((phase, i) => `${i + 1}. ${phase.onFailure ? "If it fails: " : ""}${prose(describePhase(phase))}`);
}

/** Indented lines as a nested list. */
function nested(lines: string[]): string[] {
  return lines.map((line) => `${/^ {0,4}/.exec(line)?.[0]}- ${prose(line)}`);
}

/** With no more of its lines than fit in `most` characters. */
function folded({ heading, lines }: Diff, most: number): string {
  const name = heading.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  if (lines.length === 0) return `<p><code>${name}</code></p>`;
  const shown = within(lines, most);
  const rest = shown.length < lines.length ? [`… ${count(lines.length - shown.length, "line")} left out`] : [];
  const body = [...shown, ...rest].join("\n");
  const fence = backticksAround(body, 3);
  return `<details><summary><code>${name}</code></summary>\n\n${fence}diff\n${body}\n${fence}\n\n</details>`;
}

const lengthOf = (diffs: Diff[], most: number): number =>
  diffs.reduce((sum, diff) => sum + folded(diff, most).length + 2, 0);

/** The longest diffs are cut first, so that one large object hides no other. Removals are the last to be left out. */
function fitted(diffs: Diff[], most: number): Part {
  const byWeight = diffs.toSorted((a, b) => Number(b.removes ?? false) - Number(a.removes ?? false));
  const headings = byWeight.map((diff) => `${folded(diff, 0)}\n`);
  const kept = new Set(byWeight.slice(0, within(headings, most).length));
  const shown = diffs.filter((diff) => kept.has(diff));
  let [fits, tooLong] = [0, most + 1];
  if (lengthOf(shown, most) <= most) fits = most;
  while (tooLong - fits > 1) {
    const each = Math.floor((fits + tooLong) / 2);
    if (lengthOf(shown, each) <= most) fits = each;
    else tooLong = each;
  }
  const cut = shown.filter(({ lines }) => within(lines, fits).length < lines.length);
  return {
    text: shown.map((diff) => folded(diff, fits)).join("\n\n"),
    leftOut: [
      ...(cut.length > 0 ? [`part of ${count(cut.length, "diff")}`] : []),
      ...(kept.size < diffs.length ? [count(diffs.length - kept.size, "whole diff")] : []),
    ],
  };
}

function literalDiffs(plan: PlanView, unfold: boolean): Diff[] {
  const ofFindings = findingsOf(plan).flatMap(({ code, target, fields = [] }): Diff[] => {
    const heading = [code, target?.kind, target?.name].filter(Boolean).join(" ");
    return fields.length > 0 ? [{ heading, lines: fields.flatMap((field) => fieldLines(field, plain)) }] : [];
  });
  return [...diffsOf(plan, plain, unfold), ...ofFindings].map((diff) => ({
    ...diff,
    heading: clipped(literal(diff.heading)),
    lines: diff.lines.map(literal),
  }));
}

/** `verdict` says what it would take to run it. */
export function planMarkdown(
  plan: PlanView,
  verdict: string,
  { unfold, environments = new Map() }: Showing = {},
): string {
  const { title, risk, riskReasons, steps, digest } = plan;
  const reasons = riskReasons.map((reason) => `- ${prose(reason)}`);
  const clusters = describeClusters(plan, environments).join(", ");
  const lead = [
    `### ${prose(title)}`,
    `${clusters ? `In ${codeSpan(clipped(literal(clusters)))}: ${tally(steps)}. ` : ""}${prose(verdict)}`,
  ];
  const lists = [
    list(`**Risk: ${prose(risk)}**`, reasons, "reason", room.reasons),
    list("**Findings**", findingItems(findingsOf(plan)), "finding", room.findings),
    list("**Order**", phaseItems(plan), "phase", room.phases),
    list("**Stages**", nested(stageLines(plan, environments)), "stage line", room.phases),
    list("**The way back**", nested(wayBackLines(plan)), "way-back line", room.wayBack),
  ];
  const head = [...lead, ...lists.map(({ text }) => text)].filter(Boolean).join("\n\n");
  const commits = commitsOf(plan).join(". ");
  const foot = `${commits && `Commit ${codeSpan(clipped(literal(commits)))}. `}Digest ${codeSpan(literal(digest))}.`;

  const left = longestComment - head.length - foot.length - room.leftOut;
  // What stages share is said once, however much room there is.
  const whole = literalDiffs(plan, unfold === true || !plan.stages);
  const diffs = fitted(unfold || lengthOf(whole, Infinity) <= left ? whole : literalDiffs(plan, false), left);
  const leftOut = [...lists, diffs].flatMap((part) => part.leftOut).join(", ");
  const notice = leftOut && `**Left out to fit a comment:** ${leftOut}. \`countersign plan\` prints more as text.`;
  return [head, notice, diffs.text, foot].filter(Boolean).join("\n\n");
}
