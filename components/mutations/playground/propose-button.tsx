import { ArrowRight } from "lucide-react";
import { useId, type ReactNode } from "react";
import type { Access } from "@/components/mutations/with-cluster";
import { Button } from "@/components/ui/button";
import type { DraftCheck, RuleSource } from "./use-trial";

type Props = { access: Access; source: RuleSource; check: DraftCheck; onPropose: () => void };

function whyNot({ access, source, check: { findings, names } }: Props): string | undefined {
  if (!access.mayRequest) return "Proposing takes the requester role on the whole cluster.";
  if (source === "cluster") return "Switch to your draft first.";
  if (findings.length > 0) return "The rule has a fault.";
  if (names.length === 0) return "There is no rule yet.";
  return names.length > 1 ? "Propose one rule at a time. Several go in a stack." : undefined;
}

export function ProposeButton(props: Props): ReactNode {
  const id = useId();
  const reason = whyNot(props);
  return (
    <div className="ml-auto flex items-center gap-3">
      <p id={id} className="max-w-48 text-right text-xs text-muted empty:hidden">
        {reason}
      </p>
      <Button variant="primary" unavailable={reason !== undefined} aria-describedby={id} onClick={props.onPropose}>
        Propose this rule <ArrowRight />
      </Button>
    </div>
  );
}
