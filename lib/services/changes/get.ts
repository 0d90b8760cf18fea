import type { Caller } from "@/lib/services/app";
import type { ChangeView } from "@/lib/wire/changes";
import { parseInput } from "@/lib/wire/problem";
import { changeInput, loadVisibleChange } from "./access";
import { viewOf } from "./view";

export async function getChange(caller: Caller, input: unknown): Promise<ChangeView> {
  const { id } = parseInput(changeInput, input);
  return viewOf(caller, await loadVisibleChange(caller.store, caller.actor, id));
}
