import { Problem } from "@/lib/plan/problem";
import type { ChangeSummary, ChangeView } from "@/lib/wire/changes";
import type { Page } from "@/lib/wire/lists";
import type { Connection } from "./connection";
import { request } from "./request";

export async function idOf(connection: Connection, reference: string): Promise<string> {
  const [, number] = /^#?(\d{1,9})$/.exec(reference) ?? [];
  if (number === undefined) {
    const [, id] = /^(?:https?:\/\/[^/]+\/changes\/)?(\w{1,64})(?:[?#].*)?$/.exec(reference) ?? [];
    if (id) return id;
    throw new Problem("invalid-input", "Name the change by its number, its id or its link.");
  }
  const { items } = await request<Page<ChangeSummary>>(connection, `/changes?number=${number}`, "items");
  const found = items.find((change) => change.number === Number(number));
  if (found) return found.id;
  throw new Problem("not-found", `There is no change #${number}, or your grants do not cover it.`);
}

/** By its number, its id or its link. A link's host is not used: the token goes only to the server that was named. */
export async function findChange(connection: Connection, reference: string): Promise<ChangeView> {
  return request<ChangeView>(connection, `/changes/${await idOf(connection, reference)}`, "plan");
}
