import type { ReactNode } from "react";
import { useEnvironments } from "@/components/api/clusters";
import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/inputs";
import { describeCluster } from "@/lib/workflow/environments";

type Props = { clusters: string[]; value: string; error: string | undefined; onChange: (cluster: string) => void };

export function ClusterField({ clusters, value, error, onChange }: Props): ReactNode {
  const environments = useEnvironments();
  return (
    <Field label="Cluster" error={error}>
      {(control) => (
        <Select {...control} value={value} onChange={(event) => onChange(event.target.value)}>
          {[...new Set([...clusters, value])].map((name) => (
            <option key={name} value={name}>
              {describeCluster(name, environments.get(name))}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}
