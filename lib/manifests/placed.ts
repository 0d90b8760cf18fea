import { namespaceFault } from "@/lib/kube/names";
import { parseTarget, targetOfObject } from "@/lib/kube/target";
import type { Manifest } from "./manifest";
import type { Placed } from "./port-uses";

/** Only discovery knows a kind's scope, so here every object counts as namespaced. */
export function place({ object }: Manifest, defaultNamespace: string): Placed {
  const target = targetOfObject(object);
  const fallback = namespaceFault(defaultNamespace) ? undefined : defaultNamespace;
  return { object, target: target.namespace || !fallback ? target : parseTarget({ ...target, namespace: fallback }) };
}
