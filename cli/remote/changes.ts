import { note, print } from "@/cli/output";
import { coloursFor } from "@/cli/terminal";
import { changesTable, changeText } from "@/cli/text/change";
import type { ChangeSummary } from "@/lib/wire/changes";
import type { Page } from "@/lib/wire/lists";
import { causeLines, readCause } from "./cause";
import { connect, linkTo, type Connection, type ServerOptions } from "./connection";
import { readEnvironments } from "./environments";
import { findChange } from "./find-change";
import { request } from "./request";

type Filter = Partial<Record<"status" | "cluster" | "namespace" | "view" | "search" | "limit" | "cursor", string>>;

async function list(connection: Connection, filter: Filter): Promise<void> {
  const { status, cluster, namespace, view, search: q, limit, cursor } = filter;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ status, cluster, namespace, view, q, limit, cursor }))
    if (value !== undefined) query.set(name, value);
  const page = await request<Page<ChangeSummary>>(connection, `/changes?${query}`, "items");
  const environments = await readEnvironments(connection);
  print(page, () => (page.items.length > 0 ? changesTable(page.items, environments) : ""));
  if (page.next) note(`There are more. For the next page, add --cursor ${page.next}.`);
  else if (page.items.length === 0) note("No change matches.");
}

export async function changes(
  reference: string | undefined,
  options: ServerOptions & Filter & { unfold?: boolean },
): Promise<void> {
  const connection = await connect(options);
  if (reference === undefined) return list(connection, options);
  const change = await findChange(connection, reference);
  const url = linkTo(connection, change);
  const [cause, environments] = await Promise.all([readCause(connection, change), readEnvironments(connection)]);
  print({ ...change, url, cause }, () =>
    changeText(change, url, coloursFor(process.stdout), {
      cause: causeLines(cause),
      unfold: options.unfold,
      environments,
    }),
  );
}
