import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { wasTold } from "@/lib/db/change-news";
import { changeTallies } from "@/lib/db/change-tallies";
import { findLink, findReverts, loadChange } from "@/lib/db/changes";
import { guessesSince } from "@/lib/db/guesses";
import { canonicalJson } from "@/lib/kube/json";
import { offerRevert } from "@/lib/services/changes/revert";
import { callerIn, releasesFolder, startOn } from "@/testing/releases";

test("what 0.1.0 kept only in its audit trail is whole after the upgrade, and outlasts the trail", async () => {
  const release = JSON.parse(readFileSync(`${releasesFolder}/0.1.0.json`, "utf8"));
  const { Change, AuditEntry: trail } = release.tables;
  const [done, rejected, , , revert, tied] = Change;
  const [firstGuess] = trail.filter(({ action }) => action === "secret.compared");
  const add = (change, action, details, more = {}) =>
    trail.push({
      ...firstGuess,
      seq: trail.length + 1,
      action,
      changeId: change?.id ?? null,
      details: typeof details === "string" ? details : canonicalJson(details),
      ...more,
    });
  const tie = (message) => ({ severity: "warning", message });
  const [reset, linked] = [tie('Zoë "Z" O\\Neil reset [a] password, {twice}.'), tie("鍵 was linked.")];
  const held = 'The freeze "décembre \\ 2" lasts until then.';

  for (const one of [rejected, revert]) {
    add(one, "change.reverts", { otherId: done.id, otherNumber: done.number, summary: "It undoes #1." });
    add(done, "change.revert-proposed", { otherId: one.id, otherNumber: one.number, summary: "It undoes #1." });
  }
  add(tied, "change.approved", { ties: [tie("Of an earlier plan.")] });
  add(tied, "change.replanned", {});
  add(tied, "change.approved", { comment: 'A \0 and "ties":[{"message":"no","severity":"info"}]', ties: [reset] });
  add(tied, "change.glass-broken", { ties: [] });
  add(tied, "change.glass-reviewed", { ties: [linked, reset] });
  for (const health of ["degraded", "progressing", "degraded"]) add(done, "change.health", { health, summary: "So." });
  for (const summary of [held, held]) add(revert, "change.held", { summary });
  add(null, "secret.compared", { values: "0ld" }, { at: "2026-01-01T00:00:00.000+00:00" });
  add(null, "secret.compared", firstGuess.details, { at: "2026-01-01T00:00:00.000+00:00" });
  for (const action of ["change.reverts", "change.approved", "change.held", "change.health", "secret.compared"])
    add(done, action, 'tampered with "ties":[{');

  const app = await startOn(release);
  const { store } = app;
  await store.client.auditEntry.deleteMany();
  const admin = await callerIn(app, "admin");
  const linkTo = ({ id, number }) => ({ id, number });
  const read = ({ id }) => loadChange(store, id);

  expect(await read(done)).toMatchObject({ revertsId: null, ties: [] });
  expect(await findReverts(store, done.id)).toEqual([rejected, revert].map(linkTo));
  expect(await findLink(store, (await read(revert)).revertsId)).toEqual(linkTo(done));
  expect(await offerRevert(admin, { id: done.id })).toMatchObject({ possible: false, open: linkTo(revert) });
  expect((await read(tied)).ties).toEqual([reset, linked]);
  const told = [
    wasTold(store, done.id, "degraded"),
    wasTold(store, done.id, "reverted"),
    wasTold(store, revert.id, held),
  ];
  expect(await Promise.all(told)).toEqual([true, false, true]);
  const recent = await guessesSince(store, firstGuess.actorId, new Date(Date.now() - 600_000));
  expect(recent.sort()).toEqual(["7a42cd353e055f41", "df53db6978bf612c"]);
  expect((await changeTallies(store)).pendingSince).toEqual(new Date(revert.createdAt));
});
