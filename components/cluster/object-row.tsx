import { ChevronRight } from "lucide-react";
import { memo, useState, type ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { StateIcon } from "@/components/ui/badge";
import { Cell } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { textAt, type JsonObject } from "@/lib/kube/json";
import { nameOf } from "@/lib/kube/metadata";
import type { ApiResource } from "@/lib/kube/resource";
import { qualifiedName } from "@/lib/kube/target";
import type { Listing } from "./listings";
import { ObjectEvents } from "./object-events";
import { stateOf } from "./object-state";
import { Offers } from "./offers";

type Props = { cluster: string; resource: ApiResource; listing: Listing; object: JsonObject };

export const ObjectRow = memo(function ObjectRow({ cluster, resource, listing, object }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const target = { kind: resource.kind, namespace: textAt(object, "metadata", "namespace"), name: nameOf(object) };
  const state = stateOf(resource.kind, object);
  const created = textAt(object, "metadata", "creationTimestamp");
  return (
    <>
      <tr>
        <Cell>
          <button
            type="button"
            aria-expanded={open}
            aria-label={`${qualifiedName(target)}: events`}
            onClick={() => setOpen(!open)}
            className="flex min-h-7 pointer-coarse:min-h-10 items-center gap-1.5 rounded text-left hover:text-accent"
          >
            <ChevronRight className={open ? "rotate-90 text-muted" : "text-muted"} />
            <span>
              {target.namespace && <span className="text-muted max-sm:block">{target.namespace}/</span>}
              <span className="font-medium">{target.name}</span>
            </span>
          </button>
        </Cell>
        <Cell>
          {state && (
            <span className="flex items-center gap-x-1.5 max-[22rem]:flex-col max-[22rem]:items-start max-sm:text-xs">
              <StateIcon look={state} className="size-3.5" />
              {state.label}
            </span>
          )}
        </Cell>
        {listing.columns.map(({ label, long, text }) => (
          <Cell key={label} wide className={twMerge("font-mono text-xs text-muted", !long && "wrap-normal")}>
            {text(object)}
          </Cell>
        ))}
        <Cell wide className="text-xs text-muted">
          {created && <Time at={created} />}
        </Cell>
        <Cell className="pl-0 wrap-normal">
          <Offers cluster={cluster} resource={resource} object={object} />
        </Cell>
      </tr>
      {open && (
        <tr>
          <Cell colSpan={listing.columns.length + 4} className="bg-sunken lg:pl-8.5">
            <ObjectEvents cluster={cluster} target={target} />
          </Cell>
        </tr>
      )}
    </>
  );
});
