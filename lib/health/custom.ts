/**
 * A custom resource's health, by the conventions that operators share. Its conditions and fields each give signs, and
 * the gravest sign decides. Healthy needs a good sign and no other; with no sign at all, the health is unknown.
 */
import { dig, objectAt, textAt, type JsonObject } from "@/lib/kube/json";
import { annotationsOf } from "@/lib/kube/metadata";
import { conditionListsOf, signsInConditions } from "./conditions";
import { hasLasted, type HealthContext } from "./context";
import { signsInFields } from "./fields";
import { currentSummary, hasSeenSpec, unansweredSince } from "./freshness";
import type { Sign } from "./signs";
import { degraded, healthy, progressing, suspended, unknown, unseen, type ObjectHealth } from "./verdict";

function pauseOf(object: JsonObject): ObjectHealth | undefined {
  const field = ["suspend", "suspended", "paused", "pause"].find((key) => dig(object, "spec", key) === true);
  if (field) return suspended(`spec.${field} is true`);
  const [annotation] =
    Object.entries(annotationsOf(object)).find(
      ([key, value]) => /\/(?:paused|pause-reconciliation)$/.test(key) && value === "true",
    ) ?? [];
  return annotation ? suspended(`it is annotated ${annotation}`) : undefined;
}

/** A bare "not ready" is a fault only where nothing says that work is under way. */
const gravestFirst: Sign["meaning"][] = ["failed", "paused", "busy", "doubtful", "mixed", "good"];

/** Many operators say no more than "not ready" while they start something. */
const doubtPatienceMs = 2 * 60_000;

function reportedHealth(object: JsonObject, context: HealthContext): ObjectHealth {
  const status = objectAt(object, "status");
  const kind = textAt(object, "kind") ?? "";
  const signs = [
    ...conditionListsOf(status).flatMap((list) => signsInConditions(list, kind)),
    ...signsInFields(object),
  ];
  const gravest = gravestFirst.find((meaning) => signs.some((sign) => sign.meaning === meaning));
  const deciding = signs.filter(({ meaning }) => meaning === gravest);
  const [first] = deciding;
  if (!first)
    return unknown(
      Object.keys(status).length > 0 ? "its status does not say how it is doing" : "nothing has reported on it",
    );
  if (gravest === "good") return healthy;
  if (gravest === "mixed") return unknown(first.detail);
  if (gravest === "paused") return suspended(first.detail);
  if (gravest === "busy") return progressing(first.detail);
  const lastTouched = context.changedAt ?? textAt(object, "metadata", "creationTimestamp");
  const lasting = deciding.find(({ since }) =>
    gravest === "failed" ? hasLasted(since, context) : hasLasted(since ?? lastTouched, context, doubtPatienceMs),
  );
  return lasting ? degraded(lasting.detail) : progressing(first.detail);
}

/** Some controllers raise the status's generation only once that generation has worked, so a fault may be the new one's. */
function healthWhileBehind(object: JsonObject, context: HealthContext): ObjectHealth {
  const summary = currentSummary(object);
  const answer = summary && reportedHealth({ ...object, status: { conditions: [summary] } }, context);
  if (answer?.health === "degraded") return answer;
  const { health, detail } = reportedHealth(object, context);
  return health === "degraded"
    ? progressing(`its controller has not confirmed the change, and last said: ${detail}`)
    : unseen;
}

/** How long a controller that names no generation is given to answer a change. */
const answerPatienceMs = 60_000;

/** `ruled` is the answer of the operator's rule, which takes the place of the signs. */
export function customHealth(object: JsonObject, context: HealthContext, ruled?: ObjectHealth): ObjectHealth {
  // A paused controller does not say that it has seen the pause.
  const pause = pauseOf(object);
  if (pause) return pause;
  if (context.hasStatus === false && !ruled) return healthy;
  const hasSeen = hasSeenSpec(object);
  if (hasSeen === false) return ruled ? unseen : healthWhileBehind(object, context);
  const reported = ruled ?? reportedHealth(object, context);
  const changed = hasSeen || reported.health === "unknown" ? undefined : unansweredSince(object, context.changedAt);
  if (changed === undefined) return reported;
  if (context.faultsBefore === undefined || !hasLasted(changed, context, answerPatienceMs))
    return progressing("its status is from before the change");
  // Its controller may have had nothing to add. Its last word stands for the object, but is no proof for the change.
  return reported.health === "healthy" && !ruled && context.changedAt !== undefined
    ? unknown("its status has not been written since the change")
    : reported;
}
