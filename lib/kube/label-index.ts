import { member, objectAt, textAt, type JsonObject } from "./json";

/** Undefined for a Service whose endpoints do not come from a selector. */
export function serviceSelectorOf(service: JsonObject | undefined): JsonObject | undefined {
  const selector = objectAt(service, "spec", "selector");
  return Object.keys(selector).length > 0 && textAt(service, "spec", "type") !== "ExternalName" ? selector : undefined;
}

/** Finds what a Service's selector matches, without a scan for each Service. */
export function indexByLabels<Item extends { labels: JsonObject }>(
  items: Item[],
): (selector: JsonObject | undefined) => Item[] {
  const index = new Map<string, Item[]>();
  for (const item of items) {
    for (const [key, value] of Object.entries(item.labels)) {
      const alike = index.get(`${key}=${value}`) ?? [];
      alike.push(item);
      index.set(`${key}=${value}`, alike);
    }
  }
  return (selector = {}) => {
    const wanted = Object.entries(selector);
    const [fewest = []] = wanted
      .map(([key, value]) => index.get(`${key}=${value}`) ?? [])
      .sort((a, b) => a.length - b.length);
    return fewest.filter(({ labels }) => wanted.every(([key, value]) => member(labels, key) === value));
  };
}
