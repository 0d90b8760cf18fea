import { Container } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import {
  containerBase,
  ContainerFields,
  containerIn,
  hasEditableTemplate,
} from "@/components/requests/fields/container-fields";
import { TextField } from "@/components/requests/fields/text-field";
import { useEditedObject } from "@/components/requests/fields/use-edited-object";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { textAt } from "@/lib/kube/json";

function Fields({ draft }: { draft: Draft }): ReactNode {
  const { object, editing } = useEditedObject(draft);
  const current = textAt(containerIn(object, draft.values)?.container, "image");
  const { suggest } = draft;
  useEffect(() => suggest("image", current), [suggest, current]);
  return (
    <>
      <ContainerFields draft={draft} object={object} />
      <TextField draft={editing} field="image" label="Image" spellCheck={false} className="font-mono md:text-xs" />
    </>
  );
}

export const setImage: RequestForm = {
  label: "Set image",
  description: "Give one container another image. Its Pods are replaced.",
  icon: Container,
  subject: "workload",
  Fields,
  toIntent(values) {
    const { namespace, kind, name, container, image } = values;
    return { namespace, kind, name, container, image, base: containerBase(values, "image") };
  },
  fits: hasEditableTemplate,
};
