/**
 * What a promotion applies: the target's newest revision, with the changes that the source has had since the base.
 * The base is the source's revision that was last promoted, or else the one that is most like the target. The merges
 * themselves are pure, in `lib/manifests/promote.ts` and `lib/values/promote.ts`, and never see a secret's value.
 */
import { listRevisions, type Revision, type RevisionContents } from "@/lib/db/revisions";
import { scalingsSince } from "@/lib/db/stack-history";
import type { Reader } from "@/lib/db/store";
import { distance, type Side, type Versions } from "@/lib/diff/promote";
import { readRelease } from "@/lib/helm/releases";
import { gather } from "@/lib/impact/gather";
import { isSameStack, stackName, type StackId } from "@/lib/intents/stack";
import { printFieldPath, withField } from "@/lib/kube/field-path";
import { objectAt, type JsonObject } from "@/lib/kube/json";
import { targetKey } from "@/lib/kube/target";
import { moveToNamespace } from "@/lib/manifests/edit";
import { subjectOf, type Terms } from "@/lib/manifests/promote";
import type { ChartRecord } from "@/lib/plan/chart";
import type { Finding } from "@/lib/plan/finding";
import { Problem } from "@/lib/plan/problem";
import {
  chooserFor,
  joinPartings,
  partingsOf,
  type Partings,
  type Promotion,
  type Settlements,
} from "@/lib/plan/promotion";
import { firstFew, type Planning, type KnownStack } from "@/lib/planning/preview/planning";
import { yieldIfBusy } from "@/lib/runtime/event-loop";
import {
  distanceOnThread,
  promoteOnThread,
  readValuesOnThread,
  rewriteValuesOnThread,
} from "@/lib/runtime/manifest-thread";
import { masksIn } from "@/lib/values/masks";
import { maskedValues, promoteValues, type Held } from "@/lib/values/promote";
import { mergeValues, printValuePath } from "@/lib/values/values";
import { historyOf } from "./operation";
import { secretsOf, type Origin, type StackApply } from "./origin";
import { countIn } from "./ownership";
import { revisionOf } from "./records";

type Promote = NonNullable<StackApply["promote"]>;
type Numbered = RevisionContents & { number: number };

/** Without an origin, a blocker says why. `copiesSecrets` is whether any value of the source's is really copied. */
type Promoting = { origin?: Origin; promotion?: Promotion; copiesSecrets?: boolean; findings: Finding[] };

const described = (id: StackId): string => `${stackName(id)} in ${id.cluster}`;

/** The revision that is promoted. What a request leaves open is fixed by the plan that was approved. */
async function readSource({ store, occasion }: Planning, promote: Promote, stack?: KnownStack): Promise<Numbered> {
  const reviewed = occasion.purpose === "verify" ? occasion.reviewed.promotion : undefined;
  const number = promote.revision ?? reviewed?.revision ?? stack?.revision ?? 0;
  const revision = stack && (await revisionOf(store, stack, number));
  if (revision) return { ...revision, number };
  const lack = promote.revision ? `has no revision ${number}` : "does not exist, or has no revision yet";
  throw new Problem("not-found", `The stack ${described(promote.from)} ${lack}.`);
}

type Pair = { from: StackId; to: StackId; stack?: KnownStack; source: Numbered; target: Revision };

async function distanceOf({ from, to, target }: Pair, { files, chart }: RevisionContents): Promise<number> {
  if (!chart !== !target.chart) return Infinity;
  if (!chart || !target.chart) return distanceOnThread(files, target.files, from.namespace, to.namespace);
  const ofChart = chart.shown.digest === target.chart.shown.digest ? 0 : 1;
  return ofChart + distance(maskedValues(chart), maskedValues(target.chart));
}

// Each is unsealed and parsed, in every preview of a first promotion.
const mostCandidates = 30;

/**
 * Of several that are equally close, the oldest. They differ in a field where the target is like neither, and from the
 * older one that is a conflict to settle. From the newer one, the source's change would be passed over.
 */
async function closestRevision(store: Reader, pair: Pair): Promise<Numbered> {
  const { stack, source } = pair;
  let closest = { revision: source, apart: await distanceOf(pair, source) };
  for (let back = 0; stack && back < Math.min(stack.revision, mostCandidates); back++) {
    const number = stack.revision - back;
    const revision = number === source.number ? undefined : await revisionOf(store, stack, number);
    if (!revision) continue;
    await yieldIfBusy();
    const apart = await distanceOf(pair, revision);
    if (apart < closest.apart || (apart === closest.apart && number < closest.revision.number))
      closest = { revision: { ...revision, number }, apart };
  }
  return closest.revision;
}

type Base = Numbered & { found: "promoted" | "closest" };

async function baseOf({ store, occasion }: Planning, pair: Pair): Promise<Base> {
  const { stack, source, target, from } = pair;
  const reviewed = occasion.purpose === "verify" ? occasion.reviewed.promotion?.base : undefined;
  const last = target.promoted && isSameStack(target.promoted.from, from) ? target.promoted : undefined;
  const number = reviewed?.revision ?? last?.revision;
  const known = number === source.number ? source : stack && number && (await revisionOf(store, stack, number));
  // Both may have gone from manifests to a chart since.
  if (number && known && !known.chart === !source.chart)
    return { ...known, number, found: reviewed?.found ?? "promoted" };
  return { ...(await closestRevision(store, pair)), found: "closest" };
}

/** `withheld` names the secrets that the source has added or removed, and that the target does not follow. */
type Merged = Partings & { origin: Origin; isCopying: boolean; withheld: string[]; findings?: Finding[] };

/** A mask in the merged manifests stands for the source's value where that Secret is copied and has the key. */
function secretsAfter(source: JsonObject[], target: JsonObject[], copied: string[], terms: Terms): JsonObject[] {
  const secrets = new Map(target.map((secret) => [subjectOf(secret, terms.to), secret]));
  const wanted = new Set(copied);
  for (const secret of source.map((one) => moveToNamespace(one, terms.from, terms.to))) {
    const subject = subjectOf(secret, terms.to);
    if (!wanted.has(subject)) continue;
    const joined = (object: JsonObject, path: string[]): JsonObject =>
      withField(object, path, { ...objectAt(secrets.get(subject), ...path), ...objectAt(secret, ...path) });
    secrets.set(subject, [["data"], ["metadata", "annotations"]].reduce(joined, secret));
  }
  return [...secrets.values()];
}

/**
 * The workloads that run at a count which a request has given them since the revision, by their subjects. That count is
 * as much the target's own as one in its manifest, and an apply would take it back.
 */
async function scaledSince({ store, reads }: Planning, id: StackId, revision: Revision): Promise<Map<string, number>> {
  const scalings = await scalingsSince(store, id.cluster, revision.requestedAt);
  const history = historyOf(store, id.cluster, revision);
  const scaled = revision.applied.filter(
    ({ target, sent }) => scalings.has(targetKey(target)) && countIn(sent) !== undefined,
  );
  return new Map(
    await gather(scaled, async ({ target, sent }): Promise<[string, number][]> => {
      const live = await reads.get(target);
      const count = live && (await history.approvedCount(target, live));
      return live && count !== undefined && count === countIn(live) ? [[subjectOf(sent, id.namespace), count]] : [];
    }),
  );
}

async function mergeManifests(
  { base, source, target }: Partial<Versions<RevisionContents>>,
  terms: Terms,
): Promise<Merged> {
  const [was = [], ours = [], theirs = []] = [base?.files, source?.files, target?.files];
  const { files, copied, ...merged } = await promoteOnThread(was, ours, theirs, terms);
  const secrets = secretsAfter(secretsOf(source), secretsOf(target), copied, terms);
  return { ...merged, origin: { files, secrets }, isCopying: copied.length > 0 };
}

type Charts = Partial<Versions<ChartRecord>> & { source: ChartRecord };

/** A chart is one value: its archive is taken whole from one side. */
function chooseChart({ base, source, target }: Charts, settlements: Settlements): Partings & { chart: ChartRecord } {
  const [was, ours, theirs] = [base, source, target].map((record) => record?.shown.digest);
  if (!target || (theirs === was && ours !== was)) return { chart: source, kept: [], conflicts: [] };
  if (ours === theirs) return { chart: target, kept: [], conflicts: [] };
  const isAlike = source.shown.name === target.shown.name && source.shown.version === target.shown.version;
  const named = ({ shown: { name, version, digest } }: ChartRecord): string =>
    `${name} ${version}${isAlike ? ` (${digest.slice(0, 19)})` : ""}`;
  const parting = [{ at: [], base: base && named(base), source: named(source), target: named(target) }];
  const isKept = ours === was;
  return {
    chart: !isKept && settlements.get("chart") === "source" ? source : target,
    ...partingsOf("chart", isKept ? { kept: parting } : { conflicts: parting }, settlements),
  };
}

/** A secret with an anchor in a values file is masked at its aliases too, which the record does not list. */
async function heldBy(record: ChartRecord | undefined): Promise<Held> {
  if (!record) return { values: {}, hidden: [] };
  const { valuesFiles, values: content } = record.shown;
  const layers = await Promise.all([...valuesFiles, { path: "", content }].map(readValuesOnThread));
  return {
    values: record.values,
    hidden: [...record.hidden, ...masksIn(mergeValues(layers.map(({ values }) => values)))],
  };
}

/**
 * The merged values become one text. Values files in Git would not say the same any more, and the source's must never
 * become what the target's next edit starts from.
 */
async function mergeCharts(charts: Charts, { settlements, copiesSecrets }: Terms): Promise<Merged> {
  const { chart, ...ofChart } = chooseChart(charts, settlements);
  const { values, hidden, merged, copied, withheld, lost, ...partings } = promoteValues(
    { base: await heldBy(charts.base), source: await heldBy(charts.source), target: await heldBy(charts.target) },
    chooserFor("values", settlements),
    copiesSecrets,
  );
  const text = await rewriteValuesOnThread((charts.target ?? charts.source).shown.values, merged);
  const source = "git" in chart.shown.source ? { ...chart.shown.source, valuesFiles: undefined } : chart.shown.source;
  const shown = { ...chart.shown, source, values: text, valuesFiles: [] };
  return {
    ...joinPartings([ofChart, partingsOf("values", partings, settlements)]),
    origin: { files: [], secrets: [], chart: { ...chart, shown, values, hidden } },
    isCopying: copied.length > 0,
    withheld: withheld.map(printFieldPath),
    findings: lost.map(printValuePath).map((path) => {
      const message = `${path} is a masked value, and the merge has no value for it. Keep the target's side of the conflict, ask for the source's Secrets, or edit the stack instead.`;
      return { code: "masked-value", severity: "blocker", path, message };
    }),
  };
}

async function whyNotPromotable(
  { cluster }: Planning,
  intent: StackApply & { promote: Promote },
  { source, target }: { source: RevisionContents; target?: RevisionContents },
): Promise<string | undefined> {
  const [from, to] = [described(intent.promote.from), described(intent)];
  const madeOf = ({ chart }: RevisionContents): string => (chart ? "a chart" : "manifests");
  if (target && !source.chart !== !target.chart)
    return `${from} is made of ${madeOf(source)} and ${to} of ${madeOf(target)}, so no change of one can be made in the other. Edit the stack, or replace it with a plain copy.`;
  if (!target && source.chart && (await readRelease(cluster, intent.namespace, intent.stack)))
    return `${to} is a Helm release and no stack yet, so a copy would overwrite its values. Adopt the release first.`;
  return undefined;
}

// The review lists them all.
const mostConflictFindings = 100;

function findingsOf({ conflicts, withheld }: Merged, { from }: Promote): Finding[] {
  const open = conflicts.filter(({ settled }) => !settled).slice(0, mostConflictFindings);
  const findings = open.map(({ name }): Finding => {
    const message = `Both stacks have changed ${name}. Take the source's, or keep the target's.`;
    return { code: "promotion-conflict", severity: "blocker", path: name, message };
  });
  if (withheld.length === 0) return findings;
  const message = `Secrets stay the target's, so it does not get what ${described(from)} has in ${firstFew(withheld)}. Give it values of its own, or ask for the source's.`;
  return [...findings, { code: "secrets-withheld", severity: "warning", message }];
}

async function gitWarning(store: Reader, stack: KnownStack | undefined): Promise<Finding[]> {
  const [{ source, chart } = {}] = stack && !stack.deleted ? await listRevisions(store, stack, stack.revision) : [];
  const git = source?.git ?? (chart && "git" in chart.source && chart.source.valuesFiles?.length && chart.source.git);
  if (!git) return [];
  const message = `This stack was last applied from ${git}. Git is not changed, so the next apply from there undoes this promotion.`;
  return [{ code: "other-manager", severity: "warning", message }];
}

/** The caller has checked that the requester may use both stacks. `newest` is absent if the target does not exist. */
export async function planPromotion(
  planning: Planning,
  intent: StackApply & { promote: Promote },
  stacks: Partial<Record<Side, KnownStack>> & { newest?: Revision },
): Promise<Promoting> {
  const { promote } = intent;
  const { from, take = [], keep = [] } = promote;
  const [source, target] = [await readSource(planning, promote, stacks.source), stacks.newest];
  const message = await whyNotPromotable(planning, intent, { source, target });
  if (message) return { findings: [{ code: "not-promotable", severity: "blocker", message }] };

  const base = target && (await baseOf(planning, { from, to: intent, stack: stacks.source, source, target }));
  const terms: Terms = {
    from: from.namespace,
    to: intent.namespace,
    copiesSecrets: promote.secrets ?? !target,
    settlements: new Map([
      ...take.map((name) => [name, "source"] as const),
      ...keep.map((name) => [name, "target"] as const),
    ]),
  };
  const merged = source.chart
    ? await mergeCharts({ base: base?.chart, source: source.chart, target: target?.chart }, terms)
    : await mergeManifests(
        { base, source, target },
        { ...terms, scaled: target && (await scaledSince(planning, intent, target)) },
      );
  const findings = [...findingsOf(merged, promote), ...(merged.findings ?? [])];
  return {
    origin: findings.some(({ severity }) => severity === "blocker") ? undefined : merged.origin,
    copiesSecrets: merged.isCopying,
    promotion: {
      from,
      revision: source.number,
      base: base && { revision: base.number, found: base.found },
      kept: merged.kept,
      conflicts: merged.conflicts,
      places: stacks.source?.places ?? [from],
    },
    findings: [...findings, ...(await gitWarning(planning.store, stacks.target))],
  };
}
