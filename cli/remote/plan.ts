import type { Draft } from "@/cli/intent/draft";
import { exitCodes, print, wantsMarkdown } from "@/cli/output";
import { coloursFor, oneLine } from "@/cli/terminal";
import { clusterLines } from "@/cli/text/clusters";
import { planMarkdown } from "@/cli/text/markdown";
import { planText } from "@/cli/text/plan";
import { describeTerms } from "@/components/plans/terms";
import type { OnFailure } from "@/lib/intents/submission";
import { blockersOf } from "@/lib/plan/finding";
import type { PreviewView } from "@/lib/wire/plans";
import { connect, type ServerOptions } from "./connection";
import { readEnvironments } from "./environments";
import { inCluster } from "./in-cluster";
import { request } from "./request";

export async function plan(
  draft: Draft,
  options: ServerOptions & { unfold?: boolean; onFailure?: OnFailure },
): Promise<void> {
  const connection = await connect(options);
  const body = { intent: await inCluster(connection, draft.intent, draft.needsCluster), onFailure: options.onFailure };
  const answer = await request<PreviewView>(connection, "/plans", "steps", { body });
  const preview = { ...answer, findings: answer.findings.map(draft.located) };
  const blocked = blockersOf(preview.findings).length > 0;
  const differs = preview.steps.some(({ effect }) => effect !== "unchanged");
  const verdict = blocked
    ? "It cannot be proposed while it has a blocker."
    : differs
      ? describeTerms(preview.terms, preview.needsAdmin)
      : "Nothing would change.";
  const { unfold } = options;
  const environments = await readEnvironments(connection);
  const clusters = preview.stages ? [] : clusterLines(preview, environments);
  print(preview, () =>
    wantsMarkdown()
      ? planMarkdown(preview, verdict, { unfold, environments })
      : [
          planText(preview, coloursFor(process.stdout), { unfold, environments }),
          ...clusters,
          "",
          oneLine(verdict),
        ].join("\n"),
  );
  process.exitCode = blocked ? exitCodes.trouble : differs ? exitCodes.no : 0;
}
