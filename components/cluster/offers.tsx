import type { ReactNode } from "react";
import { withQuery } from "@/components/api/request";
import { intentTypes, requestForms } from "@/components/requests/registry";
import { useMe } from "@/components/shell/me";
import { ButtonLink } from "@/components/ui/button";
import { textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import type { ApiResource } from "@/lib/kube/resource";
import { qualifiedName } from "@/lib/kube/target";
import { hasRole } from "@/lib/workflow/grants";

type Props = { cluster: string; resource: ApiResource; object: JsonObject };

/** A link to each request that fits the object, with the target filled in. */
export function Offers({ cluster, resource, object }: Props): ReactNode {
  const target = { namespace: textAt(object, "metadata", "namespace"), kind: resource.kind, name: nameOf(object) };
  if (!hasRole(useMe(), "requester", { cluster, namespace: target.namespace })) return null;
  return (
    <div className="flex flex-wrap justify-end gap-1.5">
      {intentTypes
        .filter((type) => requestForms[type].fits(resource, object))
        .map((type) => {
          const { label, icon: Icon } = requestForms[type];
          return (
            <ButtonLink
              key={type}
              href={withQuery("/new", { type, cluster, ...target })}
              prefetch={false}
              size="small"
              aria-label={`${label} ${qualifiedName(target)}`}
            >
              <Icon className="size-3.5 text-muted max-sm:hidden" />
              {label}
            </ButtonLink>
          );
        })}
    </div>
  );
}
