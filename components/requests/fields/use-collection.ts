import { useKinds } from "@/components/api/clusters";
import type { Collection } from "@/components/api/objects";
import type { Draft } from "@/components/requests/request-form";
import { useDebounced } from "@/components/ui/use-debounced";
import { resourcesNamed } from "@/lib/kube/resource";

/** Where the objects of a kind are, in the draft's namespace. `kind` is any word that kubectl takes. */
export function useCollection({ cluster, values }: Draft, kind: string): Collection {
  const { data: kinds = [] } = useKinds(cluster);
  // Never undefined: an empty field must not turn into a list of the whole cluster.
  const namespace = useDebounced(values.namespace ?? "", 200);
  return { cluster, namespace, resource: resourcesNamed(kinds, kind.trim())[0] };
}
