import { Shield, ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { StateIcon, type Look } from "@/components/ui/badge";
import { toneText } from "@/components/ui/tone";
import type { Risk } from "@/lib/plan/plan";

// Low risk is the usual case. In grey it leaves the colour to the rows that need a closer look.
const riskLooks: Record<Risk, Look> = {
  low: { label: "Low risk", tone: "neutral", icon: ShieldCheck },
  medium: { label: "Medium risk", tone: "warn", icon: Shield },
  high: { label: "High risk", tone: "bad", icon: ShieldAlert },
};

export function RiskLabel({ risk }: { risk: Risk }): ReactNode {
  const look = riskLooks[risk];
  return (
    <span className={`inline-flex items-center gap-1.5 font-medium whitespace-nowrap ${toneText[look.tone]}`}>
      <StateIcon look={look} />
      {look.label}
    </span>
  );
}
