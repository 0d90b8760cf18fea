import { Info, OctagonX, TriangleAlert } from "lucide-react";
import type { Look } from "@/components/ui/badge";
import type { Severity } from "@/lib/plan/finding";

export const severityLooks: Record<Severity, Look> = {
  blocker: { label: "Blocker", tone: "bad", icon: OctagonX },
  warning: { label: "Warning", tone: "warn", icon: TriangleAlert },
  info: { label: "Note", tone: "neutral", icon: Info },
};
