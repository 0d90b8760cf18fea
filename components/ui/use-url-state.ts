import { usePathname, useSearchParams } from "next/navigation";

type Edits = Record<string, string | undefined>;

type UrlState = {
  get: (key: string) => string;
  /** Those of these keys that have a value. */
  pick: (...keys: string[]) => Edits;
  /** An empty value removes its key. */
  set: (edits: Edits) => void;
  hrefWith: (edits: Edits) => string;
};

function edited(pathname: string, search: string, edits: Edits): string {
  const params = new URLSearchParams(search);
  for (const [key, value] of Object.entries(edits)) {
    if (value) params.set(key, value);
    else params.delete(key);
  }
  return params.size > 0 ? `${pathname}?${params}` : pathname;
}

/** State that lives in the address, so that a filtered list can be shared and survives a reload. */
export function useUrlState(): UrlState {
  const pathname = usePathname();
  const params = useSearchParams();
  return {
    get: (key) => params.get(key) ?? "",
    pick: (...keys) => Object.fromEntries(keys.map((key) => [key, params.get(key) ?? ""]).filter(([, value]) => value)),
    // Next.js follows the History API, and this way does not ask the server for the page again.
    set: (edits) => history.replaceState(null, "", edited(pathname, location.search, edits)),
    hrefWith: (edits) => edited(pathname, params.toString(), edits),
  };
}
