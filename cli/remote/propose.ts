import { randomUUID } from "node:crypto";
import pRetry from "p-retry";
import type { Draft } from "@/cli/intent/draft";
import { note, print, printEarly } from "@/cli/output";
import { coloursFor, oneLine } from "@/cli/terminal";
import { standing } from "@/cli/text/change";
import { notesLines } from "@/cli/text/chart";
import { clusterLines } from "@/cli/text/clusters";
import { findingLine, findingsOf } from "@/cli/text/finding";
import { phaseLines } from "@/cli/text/phases";
import { stageLines } from "@/cli/text/stages";
import { hasStarted, progressOf } from "@/components/changes/phase-progress";
import type { OnFailure, WhenToRun } from "@/lib/intents/submission";
import { isProblem, Problem } from "@/lib/plan/problem";
import { messageOf } from "@/lib/runtime/errors";
import type { ChangeView } from "@/lib/wire/changes";
import { describeMs, durationMs } from "@/lib/workflow/duration";
import type { Environments } from "@/lib/workflow/environments";
import { causeLines, readCause } from "./cause";
import { connect, linkTo, type Connection, type ServerOptions } from "./connection";
import { endingCodes } from "./endings";
import { readEnvironments } from "./environments";
import { idOf } from "./find-change";
import { inCluster } from "./in-cluster";
import { isPassing, request } from "./request";
import { waitFor } from "./wait";
import { followWayBack } from "./way-back";

type ProposeOptions = ServerOptions & {
  reason?: string;
  run?: WhenToRun;
  onFailure?: OnFailure;
  digest?: string;
  onBehalfOf?: string;
  breakGlass?: boolean;
  supersede?: boolean;
  amend?: string;
  idempotencyKey?: string;
  wait?: boolean;
  /** In milliseconds. */
  timeout?: number;
};

const defaultTimeoutMs = 3_600_000;

/** By default the soaks come on top, since no sequence can end before they have. */
function timeoutFor({ plan: { stages = [] } }: ChangeView, given: number | undefined): number {
  const soaksMs = stages.reduce((sum, { soak }) => sum + (soak ? durationMs(soak) : 0), 0);
  if (given !== undefined && given <= soaksMs)
    note(`Its soaks take ${describeMs(soaksMs)}, so --timeout will end the wait first. The change will go on.`);
  return given ?? defaultTimeoutMs + soaksMs;
}

/** How far it got, unless that is all the way. */
function progressLines(change: ChangeView, environments: Environments): string[] {
  if (change.plan.stages)
    return change.status === "succeeded" || !hasStarted(change) ? [] : stageLines(change.plan, environments, change);
  const phases = progressOf(change);
  return phases.some(({ state, onFailure }) => state && state !== "done" && !onFailure) ? phaseLines(phases) : [];
}

/** Every try has the same key, so an answer that was lost on the way does not make a second change. */
export async function submit(connection: Connection, body: object, key: string, pauseMs = 500): Promise<ChangeView> {
  const options = { body, headers: { "idempotency-key": key } };
  const send = (): Promise<ChangeView> => request<ChangeView>(connection, "/changes", "plan", options);
  // Even if a later try is refused, one that got no answer may have made the change.
  let mayExist = false;
  const onFailedAttempt = ({ error }: { error: Error }): void => void (mayExist ||= isPassing(error));
  try {
    return await pRetry(send, {
      retries: 3,
      minTimeout: pauseMs,
      onFailedAttempt,
      shouldRetry: ({ error }) => isPassing(error),
    });
  } catch (error) {
    if (!mayExist) throw error;
    const message = `${messageOf(error)} To try again with no risk of a second change, add --idempotency-key ${key}.`;
    throw isProblem(error) ? new Problem(error.code, message, error.findings) : new Error(message);
  }
}

export async function propose(draft: Draft, options: ProposeOptions): Promise<void> {
  const {
    reason,
    run,
    onFailure,
    digest,
    onBehalfOf,
    breakGlass,
    supersede,
    wait,
    timeout,
    idempotencyKey = randomUUID(),
  } = options;
  if (timeout !== undefined && !wait) throw new Problem("invalid-input", "--timeout only has a meaning with --wait.");
  const connection = await connect(options);
  const intent = await inCluster(connection, draft.intent, draft.needsCluster);
  const body = { intent, reason, run, onFailure, digest, onBehalfOf, breakGlass, supersede };
  const proposed =
    options.amend === undefined
      ? await submit(connection, body, idempotencyKey)
      : await request<ChangeView>(connection, `/changes/${await idOf(connection, options.amend)}/amend`, "plan", {
          body,
        });

  for (const finding of findingsOf({ ...proposed.plan, findings: proposed.plan.findings.map(draft.located) }))
    process.stderr.write(`${findingLine(finding, coloursFor(process.stderr))}\n`);
  const [url, environments] = [linkTo(connection, proposed), await readEnvironments(connection)];
  const receipt = [
    oneLine(`${options.amend === undefined ? "Proposed" : "Amended"} #${proposed.number}: ${proposed.title}`),
    ...clusterLines(proposed.plan, environments),
    url,
    ...proposed.supersedes.map(({ number }) => `It supersedes #${number}.`),
  ].join("\n");
  if (!wait) return print({ ...proposed, url }, `${receipt}\n${standing(proposed)}`);

  printEarly(receipt);
  const [timeoutMs, began] = [timeoutFor(proposed, timeout), Date.now()];
  const { change, ending } = await waitFor(connection, proposed, { timeoutMs, note, environments });
  const cause = await readCause(connection, change);
  const left = { timeoutMs: began + timeoutMs - Date.now(), note, environments };
  const back = await followWayBack(connection, change, left).catch((error: unknown) => ({
    // The ending is known, and its exit code matters more.
    revert: undefined,
    lines: [`Its revert could not be followed. ${messageOf(error)}`],
  }));
  const details = [
    ...(change.supersededBy ? [linkTo(connection, change.supersededBy)] : []),
    ...(change.stale?.differences ?? []),
    ...progressLines(change, environments),
    ...causeLines(cause),
    ...(back.revert ? [] : notesLines(change)),
    ...back.lines,
  ];
  const lead = ending === "timeout" ? "The wait timed out, and the change goes on. " : "";
  print(
    { ...change, url, ending, cause, revert: back.revert },
    [lead + standing(change), ...details.map((line) => `  ${oneLine(line)}`)].join("\n"),
  );
  process.exitCode = endingCodes[ending];
}
