import { numberAt, type JsonObject } from "@/lib/kube/json";
import { conditionOf, hasCondition } from "@/lib/kube/metadata";
import type { HealthContext } from "./context";
import { degraded, healthy, progressing, unknown, withCause, type ObjectHealth } from "./verdict";

export function customHealth(object: JsonObject, context: HealthContext): ObjectHealth {
  if (context.hasStatus === false) return healthy;
  const observed = numberAt(object, "status", "observedGeneration") ?? Infinity;
  if (observed < (numberAt(object, "metadata", "generation") ?? 0))
    return progressing("its controller has not seen the change yet");
  if (hasCondition(object, "Stalled")) return degraded(withCause("Stalled is True", conditionOf(object, "Stalled")));
  if (hasCondition(object, "Reconciling")) return progressing("its controller is reconciling it");
  const ready = conditionOf(object, "Ready");
  if (!ready) return unknown("nothing reports on it");
  return ready.status === "True" ? healthy : progressing(withCause("it is not ready", ready));
}
