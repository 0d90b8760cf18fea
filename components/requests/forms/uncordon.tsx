import { CirclePlay } from "lucide-react";
import { isCordoned } from "@/components/cluster/object-state";
import { NameField } from "@/components/requests/fields/name-field";
import type { RequestForm } from "@/components/requests/request-form";

export const uncordon: RequestForm = {
  label: "Uncordon",
  description: "Let new Pods onto a cordoned node again.",
  icon: CirclePlay,
  subject: "node",
  wholeCluster: true,
  Fields: ({ draft }) => <NameField draft={draft} label="Node" kind="nodes" />,
  toIntent: ({ name }) => ({ name }),
  fits: ({ group, kind }, node) => group === "" && kind === "Node" && isCordoned(node),
};
