/**
 * Turns a chart into a stack's manifests. From there on it is planned like any other.
 *
 * 1. `inputs.ts` puts the values together.
 * 2. `passes.ts` renders the chart, with stand-ins for secrets, and again with its random functions fixed.
 * 3. `varying.ts` compares those, and `settle.ts` decides what is kept, made anew, or derived after approval.
 * 4. `derive.ts` renders once more when the change runs, if the chart has been given any stand-in.
 */
import { createHash } from "node:crypto";
import { findResource } from "@/lib/cluster/cluster";
import { isOwnedBy } from "@/lib/cluster/owner";
import type { Revision } from "@/lib/db/revisions";
import { objectsOfRelease } from "@/lib/helm/releases";
import { groupBy } from "@/lib/impact/gather";
import { counted } from "@/lib/impact/words";
import { stackIdOf, stackName } from "@/lib/intents/stack";
import { printFieldPath, valueAt, withField } from "@/lib/kube/field-path";
import { canonicalJson, jsonEqual, objectAt, stringifyJson, textAt, type JsonObject } from "@/lib/kube/json";
import type { ManifestFile } from "@/lib/kube/manifest";
import { isSecret, mask, maskSecret } from "@/lib/kube/masking";
import { nameOf } from "@/lib/kube/metadata";
import { isDefinition } from "@/lib/kube/resource";
import {
  describeTarget,
  parseTarget,
  targetKey,
  targetOfObject,
  targetSchema,
  typeOf,
  type Target,
} from "@/lib/kube/target";
import { printManifests } from "@/lib/manifests/print";
import type { ChartRecord, Derivation, PlannedChart } from "@/lib/plan/chart";
import type { Finding } from "@/lib/plan/finding";
import type { Draft } from "@/lib/plan/plan";
import { firstFew, type Planning } from "@/lib/planning/preview/planning";
import { isUnfinished } from "@/lib/planning/stacks/hooks";
import type { StackApply } from "@/lib/planning/stacks/origin";
import { knownStack } from "@/lib/planning/stacks/records";
import { leavesOf, valueAtPath } from "@/lib/values/values";
import { adoptionFindings } from "./adoption";
import { asInstalled } from "./as-installed";
import { changedValues, maskedLayers, typoWarnings, type Earlier, type Inputs } from "./inputs";
import { renderPasses, type Passes } from "./passes";
import { chartBlocked, type Rendered } from "./render";
import { plainText } from "./secret-values";
import { settle, withFinal, type Placed, type Settled } from "./settle";
import { likenessOf, namePath, recipeOf, traceOf, tracesOf } from "./traces";
import { differsBetween, objectIn, partsOf, type Part } from "./varying";

export type ChartDraft = Pick<Draft, "findings" | "copiesFrom" | "comparedSecrets"> & {
  files: ManifestFile[];
  chart: PlannedChart;
};

type Context = Planning & { intent: StackApply; passes: Passes; earlier?: Earlier; newest?: Revision };

/** A random name is kept first of all, since the object is found by it. */
function nameFor({ store, intent, passes, earlier }: Context, part: Part): string {
  const name = earlier?.record?.traces[part.key]?.name;
  const recipes = traceOf(earlier, part, printFieldPath(namePath))?.recipes ?? [];
  const isKept = !intent.regenerate && recipes.includes(recipeOf(store.keys, objectIn(passes.fixed, part), namePath));
  return (isKept && name) || nameOf(part.object);
}

const isOfCrds = ({ file, object }: Part): boolean =>
  /^[^/]+\/(charts\/[^/]+\/)*crds\//.test(file) && isDefinition(typeOf(object));
const isConfig = ({ object }: Part): boolean => ["Secret", "ConfigMap"].includes(typeOf(object).kind);

/** Only what `settle` has to know is read. A kind that the cluster lacks is refused with the other manifests. */
async function place(context: Context, part: Part, anyVaries: boolean): Promise<Placed> {
  const { cluster, reads, intent, newest, authorise } = context;
  const typed = typeOf(part.object);
  const isRead = part.varying.length > 0 || (anyVaries && isConfig(part)) || isOfCrds(part);
  const resource = isRead ? await findResource(cluster, typed) : undefined;
  const namespace = textAt(part.object, "metadata", "namespace") || intent.namespace;
  const name = nameFor(context, part);
  const { data: target, error } = targetSchema.safeParse({
    ...typed,
    ...(resource?.namespaced !== false && { namespace }),
    name,
  });
  if (!target)
    throw chartBlocked("invalid-name", `${part.file} makes a ${typed.kind} "${name}". ${error.issues[0]?.message}`);
  if (!resource) return { ...part, target };
  // Discovery tells anyone which CRDs there are.
  if (!isOfCrds(part)) authorise(target);
  const last = newest?.applied.find((one) => targetKey(one.target) === targetKey(target))?.sent;
  return { ...part, target, live: await reads.get(target), last };
}

/** As Helm does, a chart installs the CRDs of its `crds` folder where they are missing, and never deletes them. */
function crdsOf({ intent }: Context, parts: Placed[]): { foreign: Placed[]; findings: Finding[] } {
  const foreign = parts.filter((part) => isOfCrds(part) && part.live && !isOwnedBy(part.live, intent));
  const names = foreign.map(({ target }) => target.name);
  const message = `These CRDs of the chart exist already and are not the stack's, so they are left as they are: ${firstFew(names)}.`;
  return { foreign, findings: foreign.length > 0 ? [{ code: "left-out", severity: "info", message }] : [] };
}

/** The Secrets' values go as masks, so that they are not taken for guesses that the requester has typed. */
function manifestsOf(parts: Placed[], fields: Settled[]): { files: ManifestFile[]; secrets: JsonObject[] } {
  const made = parts.map((part) => {
    const final = withFinal(part, fields);
    const kept = withField(final, ["metadata", "annotations", "countersign.dev/prune"], "false");
    return { ...part, object: isOfCrds(part) ? kept : final };
  });
  const finals = asInstalled(made);
  const files = [...groupBy(finals, ({ file }) => file)].map(([path, ofFile]) => ({
    path,
    content: printManifests(ofFile.map(({ object, target }) => (isSecret(target) ? maskSecret(object) : object))),
  }));
  const secrets = finals.filter(({ target }) => isSecret(target));
  return { files, secrets: secrets.map(({ object, target }) => inNamespace(object, target)) };
}

function inNamespace(object: JsonObject, { namespace }: Target): JsonObject {
  return withField(object, ["metadata", "namespace"], namespace);
}

function randomPieces(fields: Settled[], fixed: Rendered): string[] {
  const made = fields.filter(
    ({ isGenerated, isChecksum, outcome }) => isGenerated && !isChecksum && outcome !== "kept",
  );
  return made.flatMap(({ part, at, path, final }) => {
    if (path === printFieldPath(namePath)) return String(final);
    if (typeof final !== "object") return `"after":${stringifyJson(final)}`;
    const same = leavesOf({ value: valueAt(objectIn(fixed, part), at) }).map(({ value }) => value);
    return leavesOf({ final }).flatMap(({ value }) => (same.includes(value) ? [] : stringifyJson(value)));
  });
}

function notesOf({ shown, standIns }: Passes): string | undefined {
  if (!shown?.notes?.trim()) return undefined;
  const draws = [...new Set(shown.draws)].filter(({ length }) => length >= 4).sort((a, b) => b.length - a.length);
  const text = draws.reduce((rest, draw) => rest.replaceAll(draw, mask), standIns.masked(shown.notes));
  return text.replace(/(fixed|cert|key)[0-9a-f]{64}/g, mask).trim();
}

function findingsOfFields(fields: Settled[], { regenerate }: StackApply, needsSecrets: boolean): Finding[] {
  const among = (fits: (field: Settled) => boolean): string[] =>
    fields
      .filter((field) => !field.isChecksum && fits(field))
      .map(({ path, part }) => `${path} of ${describeTarget(part.target)}`);
  const kept = among(({ outcome, isGenerated }) => outcome === "kept" && isGenerated);
  const renewed = among(({ outcome, isGenerated, held }) => outcome !== "kept" && isGenerated && held !== undefined);
  const derived = among(({ outcome }) => outcome === "derived");
  const why = regenerate ? "As requested" : "Since what they are made from has changed";
  const computed = derived.length > 0 ? `computes ${firstFew(derived)}, and ` : "";
  const findings: (Finding | false)[] = [
    kept.length > 0 && {
      code: "values-kept",
      severity: "info",
      message: `The chart generates ${counted(kept.length, "value")}, kept as before: ${firstFew(kept)}.`,
    },
    (renewed.length > 0 || regenerate === true) && {
      code: "values-renewed",
      severity: "warning",
      message: `${why}, generated values are made anew${renewed.length > 0 ? `: ${firstFew(renewed)}` : ""}. Whatever holds the old ones, such as a database, does not learn the new.`,
    },
    needsSecrets && {
      code: "values-derived",
      severity: "info",
      message: `The chart reads secrets, and was given stand-ins for this plan. Once approved, it is rendered with the real ones. That ${computed}has to give what is shown here.`,
    },
  ];
  return findings.filter((finding) => finding !== false);
}

/** Which secret a derived value is computed from cannot be told, so it counts as a copy of all that the chart has seen. */
function copiesOf(
  { intent }: Context,
  fields: Settled[],
  sources: { namespace?: string }[],
): Pick<Draft, "copiesFrom" | "findings"> {
  const written = fields.filter(({ isDeferred }) => isDeferred).map(({ part }) => part.target);
  const copied = sources.filter((source) => written.some(({ namespace }) => namespace !== source.namespace));
  const namespaces = [...new Set(copied.map(({ namespace }) => namespace))];
  if (namespaces.length === 0) return { findings: [] };
  const message = `The chart copies secrets from ${namespaces.join(", ")} into another namespace, so it takes an approver of both.`;
  return {
    copiesFrom: namespaces.map((namespace) => ({ cluster: intent.cluster, namespace })),
    findings: [{ code: "secrets-copied", severity: "warning", message }],
  };
}

/** A plan tells whether a Secret, or a masked value, already is what the request makes it. */
function guessIn(
  { intent, passes, earlier }: Context,
  { values }: Inputs,
  parts: Placed[],
  fields: Settled[],
): Draft["comparedSecrets"] {
  const secrets = parts.filter(({ target }) => isSecret(target));
  const typed = [...passes.secrets, ...(earlier?.hidden ?? [])].map((path) => valueAtPath(values, path) ?? null);
  if (secrets.length + typed.length === 0) return undefined;
  const data = secrets.map((part) => [part.key, objectAt(objectIn(passes.fixed, part), "data")]);
  const ofValues = parseTarget({ apiVersion: "v1", kind: "Stack", namespace: intent.namespace, name: intent.stack });
  return {
    targets: secrets.length > 0 ? secrets.map(({ target }) => target) : [ofValues],
    fingerprint: createHash("sha256")
      .update(canonicalJson([stackName(intent), data, typed, fields.flatMap(({ guess }) => guess ?? [])]))
      .digest("hex"),
  };
}

function derivationOf({ passes, intent }: Context, parts: Placed[], fields: Settled[], draws: string[]): Derivation {
  const derived = fields.filter(({ isDeferred }) => isDeferred);
  const isLoose = (field: Settled): boolean => field.isGenerated || field.isChecksum || derived.includes(field);
  const looseIn = (part: Placed): Derivation["loose"][string] => [
    ...part.unmatched,
    ...fields.filter((field) => field.part === part && isLoose(field)).map(({ at }) => at),
  ];
  return {
    lookups: passes.renderer.lookups,
    draws,
    regenerate: intent.regenerate ?? false,
    loose: Object.fromEntries(parts.map((part) => [part.place, looseIn(part)])),
    derived: derived.map(({ part, at, final, withheld }) => ({
      place: part.place,
      at,
      placeholder: String(final),
      value: withheld,
    })),
    objects: Object.fromEntries(parts.map((part) => [part.place, withFinal(part, fields)])),
  };
}

/** A chart that looks up its own Secrets renders otherwise once they exist, and the next plan has to know that recipe. */
async function laterRenderings({ passes, occasion }: Context, parts: Placed[], fields: Settled[]): Promise<Rendered[]> {
  const asWritten = fields.map((field) => ({ ...field, final: field.withheld ?? field.final }));
  const secrets = parts.flatMap((part) =>
    isSecret(part.target) ? [inNamespace(withFinal(part, asWritten), part.target)] : [],
  );
  const { renderer, probe, masked, fixed } = passes;
  const looksUpSecrets = renderer.lookups.some((key) => key.startsWith("v1 Secret "));
  const later =
    occasion.purpose === "preview" || !looksUpSecrets
      ? []
      : [{}, ...(masked === fixed ? [] : [{ hidden: passes.secrets }])].map((probed) =>
          probe({ ...probed, overlay: secrets, isUpgrade: true }),
        );
  return [fixed, masked, ...(await Promise.all(later))].filter((rendering) => rendering !== undefined);
}

export async function planChart(
  planning: Planning,
  intent: StackApply,
  inputs: Inputs,
  { earlier, newest }: { earlier?: Earlier; newest?: Revision },
): Promise<ChartDraft> {
  const { keys } = planning.store;
  const { values, summary, archive } = inputs;
  const [stack, regenerate, isUpgrade] = [stackIdOf(intent), intent.regenerate ?? false, !!(newest ?? earlier)];
  const ofRelease = earlier?.release ? await objectsOfRelease(earlier.release) : [];
  const plain = plainText([...(newest?.applied.map(({ sent }) => sent) ?? []), ...ofRelease]);
  const passes = await renderPasses(planning, stack, inputs, plain, { isUpgrade, regenerate });
  const { real, fixed, standIns, renderer } = passes;
  const context = { ...planning, intent, passes, earlier, newest };

  const found = partsOf(passes, standIns, (key) => {
    const traces = Object.entries(earlier?.record?.traces[key]?.fields ?? {});
    return traces.flatMap(([path, { isChecksum }]) => (isChecksum ? path : []));
  });
  const anyVaries = found.some(({ varying }) => varying.length > 0);
  const parts = await Promise.all(found.map((part) => place(context, part, anyVaries)));
  const secretsFound = await renderer.secretsFound();
  const lookedUp = Object.fromEntries(
    secretsFound
      .filter((secret) => !parts.some(({ target }) => targetKey(target) === targetKey(targetOfObject(secret))))
      .map((secret) => [targetKey(targetOfObject(secret)), standIns.fingerprint(secret)]),
  );
  const { fields, draws } = await settle(parts, {
    draws: real.draws,
    standIns,
    regenerate,
    isMadeAlike: anyVaries ? await likenessOf(keys, passes, inputs, earlier) : () => undefined,
    drawsIn: (part, { path }) => traceOf(earlier, part, path)?.draws ?? [],
    async fedBy(otherDraws) {
      const probed = await passes.probe({ otherDraws });
      if (!probed) throw chartBlocked("chart-error", "The chart fails with some of the random values that it draws.");
      return (part, field) => differsBetween(fixed, probed, part, field);
    },
    changedLookups: Object.keys(lookedUp).filter(
      (key) => (earlier?.record?.lookedUp[key] ?? lookedUp[key]) !== lookedUp[key],
    ),
    hasNewValues: earlier !== undefined && !jsonEqual(earlier.values, values),
    isUnfinished: anyVaries && (await isUnfinished(planning, await knownStack(planning, stack))),
    sign: (text) => keys.sign("stand-in", canonicalJson([stack, summary.digest, values, lookedUp, text])),
  });

  const crds = crdsOf(context, parts);
  const { files, secrets } = manifestsOf(
    parts.filter((part) => !crds.foreign.includes(part)),
    fields,
  );
  const { hidden, ...masked } = await maskedLayers(inputs, passes.secrets);
  const record: ChartRecord = {
    shown: { ...summary, ...masked, notes: notesOf(passes) },
    archive,
    values,
    hidden,
    traces: tracesOf(keys, parts, fields, await laterRenderings(context, parts, fields), earlier),
    lookedUp,
  };
  const needsSecrets = passes.usesSecrets || fields.some(({ outcome }) => outcome === "derived");
  const copies = copiesOf(context, fields, [
    ...secretsFound.map(targetOfObject),
    ...fields
      .filter(({ isSecret, isGenerated, held }) => isSecret && isGenerated && held !== undefined && !regenerate)
      .map(({ part }) => part.target),
    ...(inputs.hidden.length > 0 ? [stack] : []),
  ]);
  const tests: Finding[] =
    real.tests > 0
      ? [
          {
            code: "hook",
            severity: "info",
            message: `The chart has ${counted(real.tests, "test")}, and tests are left out.`,
          },
        ]
      : [];
  return {
    files,
    chart: {
      record,
      isUpgrade: passes.isUpgrade,
      secrets,
      earlier: earlier?.shown,
      changedValues: changedValues(record, earlier),
      generated: fields
        .filter(({ isChecksum }) => !isChecksum)
        .map(({ part, path, outcome }) => ({ target: part.target, path, outcome })),
      // An approver may still have the earlier plan open, and its digest must not fit one with other values.
      random: planning.occasion.purpose === "replan" ? [] : randomPieces(fields, fixed),
      derivation:
        needsSecrets || fields.some(({ isDeferred }) => isDeferred)
          ? derivationOf(context, parts, fields, draws)
          : undefined,
    },
    findings: [
      ...(await typoWarnings(inputs)),
      ...passes.findings,
      ...findingsOfFields(fields, intent, needsSecrets),
      ...copies.findings,
      ...crds.findings,
      ...(await adoptionFindings(planning, earlier?.release, parts)),
      ...tests,
    ],
    copiesFrom: copies.copiesFrom,
    comparedSecrets: guessIn(context, inputs, parts, fields),
  };
}
