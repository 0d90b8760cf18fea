import { afterAll, beforeAll, expect, test } from "vitest";
import { listAuditEntries } from "@/lib/services/audit/list";
import { listChanges } from "@/lib/services/changes/list";
import { install } from "@/testing/installation";
import { planOf, scale } from "@/testing/plans";
import { storeChange } from "@/testing/stored-changes";
import { keysOf } from "./change-index";
import { replacePlan } from "./changes";
import { transaction } from "./store";

let cs, first;
const stored = [];

// More changes than are looked up at once, so that every list below crosses from one lookup to the next.
beforeAll(async () => {
  cs = await install();
  first = await storeChange(cs, { namespaces: ["quiet"], reason: "even odd cart cartservice 鍵を交換する" });
  const { client } = cs.app.store;
  const row = await client.change.findFirst();
  for (let number = 2; number <= 700; number += 1) {
    const searchText = `${number % 2 ? "odd" : "even"} ${number % 3 ? "cart" : "cartservice"}`;
    const places = [{ cluster: "sandbox", namespace: number % 5 ? "shop" : "team-a" }];
    stored.unshift({
      ...row,
      number,
      id: `c${number}`,
      searchText,
      status: number % 7 ? "succeeded" : "failed",
      places,
    });
  }
  await client.change.createMany({ data: stored.map(({ places, ...change }) => change) });
  await client.changePlace.createMany({ data: stored.map(({ id, places }) => ({ ...places[0], changeId: id })) });
  await client.changeKey.createMany({
    data: stored.flatMap((change) => keysOf(change).map((key) => ({ key, number: change.number }))),
  });
  stored.push(first);
}, 30_000);
afterAll(() => cs.close());

const granted = (namespaces) => ({
  ...cs.guest,
  actor: { ...cs.guest.actor, grants: [{ role: "viewer", clusters: ["*"], namespaces }] },
});
const namespaceOf = ({ places }) => places[0].namespace;

async function numbers(caller, filter) {
  const found = [];
  let cursor;
  do {
    const { items, next } = await listChanges(caller, { ...filter, limit: 400, cursor });
    found.push(...items.map(({ number }) => number));
    cursor = next;
  } while (cursor);
  return found;
}

test.each([
  [["*"], { q: "art" }, () => true],
  [["*"], { q: "SERVICE odd" }, ({ number }) => number === 1 || number % 6 === 3],
  [["*"], { q: "odd even" }, ({ number }) => number === 1],
  [["*"], { q: "を交換" }, ({ number }) => number === 1],
  [["*"], { q: "交換" }, ({ number }) => number === 1],
  [["*"], { q: "nowhere" }, () => false],
  [["*"], { status: "failed,pending", cluster: "sandbox" }, ({ status }) => status !== "succeeded"],
  [["*"], { namespace: "shop" }, (change) => namespaceOf(change) === "shop"],
  [["shop", "q*"], {}, (change) => namespaceOf(change) !== "team-a"],
  [["t*a"], { q: "even" }, ({ number }) => number % 10 === 0],
])("with a grant on %j, %j finds every match once, newest first", async (namespaces, filter, matches) => {
  expect(await numbers(granted(namespaces), filter)).toEqual(stored.filter(matches).map(({ number }) => number));
});

test("someone who sees few changes gets their audit entries, and no others", async () => {
  const seen = async (name) => (await listAuditEntries(granted([name]), {})).items.map(({ change }) => change.number);
  expect([await seen("quiet"), await seen("team-a"), await seen("shop")]).toEqual([[1], [], []]);
});

test("a change that was planned again is found by its new title", async () => {
  const plan = { ...planOf([scale(1, 2)]), title: "Shrink basket", digest: "b".repeat(64) };
  const next = { intent: { type: "scale", cluster: "sandbox" }, plan, terms: first.terms, expiresAt: first.expiresAt };
  await transaction(cs.app.store, (tx) => replacePlan(tx, first, next, cs.developer.actor));
  expect(await numbers(cs.admin, { q: "asket" })).toEqual([1]);
});
