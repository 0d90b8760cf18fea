import { Container } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { ContainerFields, hasEditableTemplate, useContainer } from "@/components/requests/fields/container-fields";
import { TextField } from "@/components/requests/fields/text-field";
import type { Draft, RequestForm } from "@/components/requests/request-form";
import { textAt } from "@/lib/kube/json";

function Fields({ draft }: { draft: Draft }): ReactNode {
  const current = textAt(useContainer(draft), "image");
  const { suggest } = draft;
  useEffect(() => suggest("image", current), [suggest, current]);
  return (
    <>
      <ContainerFields draft={draft} />
      <TextField draft={draft} field="image" label="Image" spellCheck={false} className="font-mono md:text-xs" />
    </>
  );
}

export const setImage: RequestForm = {
  label: "Set image",
  description: "Give one container another image. Its Pods are replaced.",
  icon: Container,
  subject: "workload",
  Fields,
  toIntent: ({ namespace, kind, name, container, image }) => ({ namespace, kind, name, container, image }),
  fits: hasEditableTemplate,
};
