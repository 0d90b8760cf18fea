import type { ReactNode } from "react";
import { ClusterChips } from "./cluster-chip";
import { byStage, type Site } from "./stage-groups";

/** Where in a sequence something is. */
export function Sites({ sites }: { sites: Site[] }): ReactNode {
  return byStage(sites).map(({ stage, clusters }, index) => (
    <span key={stage} className="text-xs/5 font-normal text-muted">
      {index > 0 && " · "}
      Stage {stage + 1} on <ClusterChips clusters={clusters} small />
    </span>
  ));
}
