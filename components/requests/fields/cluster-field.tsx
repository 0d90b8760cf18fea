import type { ReactNode } from "react";
import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/inputs";

type Props = { clusters: string[]; value: string; error: string | undefined; onChange: (cluster: string) => void };

export function ClusterField({ clusters, value, error, onChange }: Props): ReactNode {
  return (
    <Field label="Cluster" error={error}>
      {(control) => (
        <Select {...control} value={value} onChange={(event) => onChange(event.target.value)}>
          {[...new Set([...clusters, value])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
    </Field>
  );
}
