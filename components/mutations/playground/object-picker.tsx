import type { ReactNode } from "react";
import { useObject } from "@/components/api/objects";
import { useWorkloadTarget, WorkloadFields } from "@/components/requests/fields/workload-fields";
import { useValues } from "@/components/requests/use-values";
import { Button } from "@/components/ui/button";
import { Dialog, DialogButtons } from "@/components/ui/dialog";
import { nameOf, withoutServerFields } from "@/lib/kube/metadata";
import { printDocument } from "@/lib/manifests/print";

type Props = { cluster: string; onPick: (yaml: string) => void; onClose: () => void };

export function ObjectPicker({ cluster, onPick, onClose }: Props): ReactNode {
  const { values, set, suggest } = useValues({});
  const draft = { cluster, values, set, suggest, errors: {} };
  const { collection, name } = useWorkloadTarget(draft);
  const { data, error, isFetching } = useObject(collection, name);
  // What was fetched lags behind the typing.
  const current = data && nameOf(data) === values.name && collection.namespace === (values.namespace ?? "");
  return (
    <Dialog title={`Pick an object from ${cluster}`} lead="A copy replaces the text in the editor." onClose={onClose}>
      <form
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          if (!current) return;
          onPick(printDocument(withoutServerFields(data)));
          onClose();
        }}
      >
        <WorkloadFields draft={draft} accepts={({ verbs }) => verbs.includes("get")} />
        <p role="status" className="text-xs text-bad wrap-anywhere empty:hidden">
          {error?.message}
        </p>
        <DialogButtons>
          <Button type="submit" variant="primary" busy={isFetching} unavailable={!current}>
            Use this object
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
