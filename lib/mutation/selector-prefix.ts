import type { MutationSettings } from "./context";
import type { LabelSelector } from "./schema";

/** The selector as it is matched, with each of its labels as an expression. */
export function withPrefix(selector: LabelSelector, settings: MutationSettings = {}): LabelSelector {
  const { selectorPrefix, appExceptions = [] } = settings;
  const requirements = [
    ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({
      key,
      operator: "In" as const,
      values: [value],
    })),
    ...(selector.matchExpressions ?? []),
  ];
  const appIsExcepted = requirements.some(
    ({ key, values }) => key === "app" && values?.some((value) => appExceptions.includes(value)),
  );
  const prefixed = (key: string): string =>
    !selectorPrefix || key.startsWith(selectorPrefix) || (key === "app" && appIsExcepted)
      ? key
      : `${selectorPrefix}.${key}`;
  return { matchExpressions: requirements.map((requirement) => ({ ...requirement, key: prefixed(requirement.key) })) };
}
