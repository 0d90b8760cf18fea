import { Ban } from "lucide-react";
import { isCordoned } from "@/components/cluster/object-state";
import { NameField } from "@/components/requests/fields/name-field";
import type { RequestForm } from "@/components/requests/request-form";

export const cordon: RequestForm = {
  label: "Cordon",
  description: "Keep new Pods off a node. Those already on it stay.",
  icon: Ban,
  subject: "node",
  wholeCluster: true,
  Fields: ({ draft }) => <NameField draft={draft} label="Node" kind="nodes" />,
  toIntent: ({ name }) => ({ name }),
  fits: ({ group, kind }, node) => group === "" && kind === "Node" && !isCordoned(node),
};
