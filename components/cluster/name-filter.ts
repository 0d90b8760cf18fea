type Named = { kind: string; namespace: string | undefined; name: string };

const wordsOf = (filter: string): string[] => filter.toLowerCase().split(/\s+/).filter(Boolean);

/** Takes part of a name, and an object as titles write it (`Deployment shop/cart`) or as kubectl does (`pod/cart`). */
export function matchesFilter({ kind, namespace, name }: Named, filter: string): boolean {
  const kinds = [kind, `${kind}s`].map((one) => one.toLowerCase());
  return wordsOf(filter).every((word) => {
    if (!word.includes("/")) return name.includes(word) || kinds.includes(word);
    const [before, after = ""] = word.split("/");
    return (before === namespace || kinds.includes(before ?? "")) && name.includes(after);
  });
}

/** The namespace before a slash, if it is one of these. */
export function namespaceIn(filter: string, namespaces: string[]): string | undefined {
  if (filter.includes("=")) return undefined;
  return namespaces.find((namespace) => wordsOf(filter).some((word) => word.startsWith(`${namespace}/`)));
}
