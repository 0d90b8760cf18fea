import type { ReactNode } from "react";
import { selectorQuery } from "@/lib/kube/selectors";
import type { Match } from "@/lib/mutation/schema";

export function RuleMatch({ match }: { match: Match }): ReactNode {
  const { kinds, namespaces, namespaceSelector, selector, condition, operations } = match;
  const terms = [
    ["Kinds", kinds.join(", ")],
    ["Namespaces", namespaces?.join(", ") ?? (namespaceSelector ? undefined : "all")],
    ["Namespace labels", namespaceSelector && selectorQuery(namespaceSelector)],
    ["Labels", selector && selectorQuery(selector)],
    ["Webhook", operations.includes("UPDATE") ? `on ${operations.join(" and ").toLowerCase()}` : undefined],
    ["If", condition],
  ];
  return (
    <dl className="flex flex-wrap gap-x-4 gap-y-0.5 text-xs/5">
      {terms
        .filter(([, value]) => value)
        .map(([term, value]) => (
          <div key={term} className="flex min-w-0 gap-1.5">
            <dt className="shrink-0 text-muted">{term}</dt>
            <dd className={term === "If" ? "min-w-0 font-mono wrap-anywhere" : "min-w-0 wrap-anywhere"}>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
