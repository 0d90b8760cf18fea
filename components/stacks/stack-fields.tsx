import type { ReactNode } from "react";
import { PlaceFields } from "@/components/requests/fields/place-fields";
import { TextField } from "@/components/requests/fields/text-field";
import type { Draft } from "@/components/requests/request-form";

export function StackFields({ clusters, draft }: { clusters: string[]; draft: Draft }): ReactNode {
  return (
    <>
      <PlaceFields clusters={clusters} draft={draft} />
      <TextField draft={draft} field="stack" label="Stack name" autoCapitalize="none" spellCheck={false} />
    </>
  );
}
