import { usePreference } from "@/components/ui/use-preference";
import type { DiffView } from "./step-body";

export const diffViews: { value: DiffView; label: string; wide?: boolean }[] = [
  { value: "fields", label: "Fields" },
  { value: "unified", label: "YAML" },
  { value: "split", label: "Side by side", wide: true },
];

/** The way of showing a diff that this browser last used. */
export function useDiffView(): [DiffView, (view: DiffView) => void] {
  return usePreference("diff-view", ["fields", "unified", "split"]);
}
