import { useState, type ReactNode } from "react";
import type { FindingActions } from "@/components/plans/findings";
import { useMe } from "@/components/shell/me";
import { Button } from "@/components/ui/button";
import type { Finding } from "@/lib/plan/finding";
import { hasRole } from "@/lib/workflow/grants";

type Props = { cluster: string; finding: Finding; onAdd: (name: string) => void };

/** Stands beside the finding that a namespace does not exist. */
export function AddNamespace({ cluster, finding: { fix }, onAdd }: Props): ReactNode {
  const mayCreate = hasRole(useMe(), "requester", { cluster });
  if (fix?.type !== "add-namespace") return null;
  return mayCreate ? (
    <Button size="small" onClick={() => onAdd(fix.name)}>
      {fix.label}
    </Button>
  ) : (
    <p className="text-xs text-muted">Adding a Namespace takes a requester of the whole cluster. Ask one to do so.</p>
  );
}

/** For a form whose manifests cannot be edited. What was added holds for one cluster and namespace of the form. */
export function useAddedNamespaces(
  cluster: string,
  namespace: string | undefined,
  start?: string[],
): { addNamespaces: string[] | undefined; actions: FindingActions } {
  const place = `${cluster} ${namespace}`;
  const [added, setAdded] = useState<Partial<Record<string, string[]>>>({ [place]: start });
  const addNamespaces = added[place];
  const add = (name: string): void => setAdded({ ...added, [place]: [...(addNamespaces ?? []), name] });
  return { addNamespaces, actions: (finding) => <AddNamespace cluster={cluster} finding={finding} onAdd={add} /> };
}
