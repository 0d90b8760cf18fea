import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import { withQuery } from "@/components/api/request";
import { useMe } from "@/components/shell/me";
import { ButtonLink } from "@/components/ui/button";
import type { ActionType } from "@/lib/intents/intent";
import { hasRole } from "@/lib/workflow/grants";
import { intentTypes, requestForms } from "./registry";

type Props = { cluster: string; namespace?: string; type: ActionType; onChange: (type: ActionType) => void };

export function TypePicker({ cluster, namespace, type, onChange }: Props): ReactNode {
  const wholeCluster = hasRole(useMe(), "requester", { cluster });
  const offered = intentTypes.filter((each) => each === type || wholeCluster || !requestForms[each].wholeCluster);
  return (
    <fieldset className="space-y-2">
      <legend className="font-medium">What do you want to do?</legend>
      <div className="flex flex-wrap gap-2">
        {offered.map((each) => {
          const { label, icon: Icon } = requestForms[each];
          return (
            <label
              key={each}
              className="relative flex h-9 items-center gap-2 rounded-lg border border-line-strong px-3 font-medium outline-offset-1 outline-accent hover:bg-sunken has-checked:border-accent has-checked:bg-accent-soft has-checked:text-accent has-checked:ring-1 has-focus-visible:outline-2"
            >
              <input
                type="radio"
                name="type"
                checked={each === type}
                onChange={() => onChange(each)}
                className="absolute inset-0 size-full cursor-pointer opacity-0"
              />
              <Icon />
              {label}
            </label>
          );
        })}
        <ButtonLink
          href={withQuery("/stacks/new", { cluster, namespace })}
          className="h-9 gap-2 rounded-lg bg-canvas shadow-none"
        >
          <Layers /> Apply manifests
        </ButtonLink>
      </div>
      <p className="text-muted">{requestForms[type].description}</p>
    </fieldset>
  );
}
