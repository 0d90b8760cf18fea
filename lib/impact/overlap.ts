import { openChangesOn } from "@/lib/db/overlap";
import { describeTarget, targetKey } from "@/lib/kube/target";
import { writingSteps } from "@/lib/plan/plan";
import type { Check } from "./check";
import { counted } from "./words";

const mostChanges = 5;

export const overlapCheck: Check = {
  question: "whether another change has the same target",
  finds: ["overlap"],
  async run({ store, cluster, steps, occasion }) {
    const targets = new Map(writingSteps({ steps }).map(({ target }) => [targetKey(target), target]));
    if (targets.size === 0) return [];
    const scope = { cluster: cluster.name, except: cluster.changeId, replaces: occasion?.replaces };
    const others = await openChangesOn(store, scope, new Set(targets.keys()), mostChanges);
    return others.flatMap(({ id, number, title, status, places, keys }) => {
      const [target, ...rest] = keys.sort().flatMap((key) => targets.get(key) ?? []);
      if (!target) return [];
      const more = rest.length > 0 ? ` and ${counted(rest.length, "more object")}` : "";
      const message = `Change #${number}, "${title}", also touches ${describeTarget(target)}${more}, and was ${status} when this was planned. Whichever runs second goes stale if they change the same fields.`;
      return { code: "overlap", severity: "info", target, otherChange: { id, places }, message } as const;
    });
  },
};
