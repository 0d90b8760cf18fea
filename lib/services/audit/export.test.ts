import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { appendAudit } from "@/lib/db/audit";
import { transaction } from "@/lib/db/store";
import { approveChange } from "@/lib/services/changes/approve";
import { listChanges } from "@/lib/services/changes/read";
import { email, install, type Installation } from "@/testing/installation";
import { cart, finding, planOf, scale } from "@/testing/plans";
import { moveChange, storeChange } from "@/testing/stored-changes";
import { exportAudit, parseAuditFilter } from "./list";

let cs: Installation;
beforeAll(async () => void (cs = await install()));
afterAll(() => cs.close());

async function exported(caller, input) {
  let text = "";
  for await (const chunk of exportAudit(caller, input).text) text += chunk;
  return text;
}
const rows = async (caller, input = {}) =>
  parse(await exported(caller, { ...input, format: "csv" }), { bom: true, columns: true });
const entries = async (caller, input = {}) =>
  (await exported(caller, input))
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

test("a row says who asked, for whom, who approved and when, and what could tie them", async () => {
  const by = { id: cs.approver.actor.id, name: "approver", email: email("approver") };
  const handovers = [{ how: "invited", by, to: "developer", at: "2026-01-05T10:00:00Z" }];
  const onBehalfOf = { id: cs.guest.actor.id, name: "guest", email: email("guest") };
  const { id, digest } = await storeChange(cs, { onBehalfOf, signIn: { method: "token", token: "ci", handovers } });
  await approveChange(cs.approver, { id, digest });
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
  expect(await rows(cs.viewer, { change: id })).toMatchObject([
    {
      status: "approved",
      namespaces: "shop",
      requester: `developer <${email("developer")}>`,
      on_behalf_of: `guest <${email("guest")}>`,
      approvers: `approver <${email("approver")}>`,
      identity_notes: "developer used the API token ci.\napprover invited developer on 2026-01-05.",
      exceptions: "",
      requested_at_utc: time,
      approved_at_utc: time,
      ended_at_utc: "",
    },
  ]);
});

test("text comes back as it was written, and never starts a formula", async () => {
  const formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r1", "＝1"];
  const prose = ['Größe, "한글"; 😀', "one\ntwo = 2\r\nthree"];
  for (const reason of [...formulas, ...prose]) await storeChange(cs, { reason });
  const reasons = (await rows(cs.viewer)).slice(0, 9).map(({ reason }) => reason);
  expect(reasons.reverse()).toEqual([...formulas.map((text) => `'${text}`), ...prose]);
  expect(await exported(cs.viewer, { format: "csv", to: "2000-01-01" })).toMatch(
    /^\ufeff"number",[^\n]*"amenders"\r\n$/,
  );
});

test("no formula appears where a spreadsheet splits at semicolons, and so ignores the quotes", async () => {
  const { id } = await storeChange(cs, { reason: 'a;=1+1;"@A1; +2\r\n-3;\n=4' });
  const cells = (await exported(cs.viewer, { format: "csv", change: id })).split(/[;\r\n]/);
  expect(cells.filter((cell) => /^[ "]*[=+@-]/.test(cell))).toEqual([]);
  expect((await rows(cs.viewer, { change: id }))[0].reason).toBe(`a;'=1+1;"'@A1; '+2\r\n'-3;\n'=4`);
});

test("both exports keep within the reader's grants", async () => {
  const elsewhere = await storeChange(cs, { namespaces: ["shop", "bank"] });
  const related = [{ apiVersion: "v1", kind: "Service", namespace: "bank", name: "vault" }];
  const findings = [finding("warning", "guardrail", { message: "It cuts off bank/vault.", byPolicy: true, related })];
  const breakGlass = { by: cs.developer.actor, reason: "Fire.", at: new Date().toISOString() };
  const own = await moveChange(cs, await storeChange(cs, { findings }), { breakGlass }, "change.glass-broken");

  expect((await rows(cs.viewer, { change: own.id }))[0].exceptions).toContain("(guardrail): It cuts off bank/vault.");
  expect((await rows(cs.guest, { change: own.id }))[0].exceptions).toContain("Policy overridden (guardrail)");
  for (const format of ["csv", "jsonl"]) {
    expect(await exported(cs.viewer, { format })).toContain(elsewhere.id);
    expect(await exported(cs.guest, { format })).not.toMatch(new RegExp(`bank|${elsewhere.id}`));
  }
  // A grant's pattern is only approximated in SQL.
  const grants = [{ role: "viewer", clusters: ["*"], namespaces: ["s*x*p"] }];
  expect(await rows({ ...cs.guest, actor: { ...cs.guest.actor, grants } })).toEqual([]);
  expect([await rows(cs.nobody), await entries(cs.nobody)]).toEqual([[], []]);
});

test("both exports narrow to a place, and to any of several actions", async () => {
  const here = await storeChange(cs, { namespaces: ["depot", "yard"] });
  const there = await storeChange(cs, { namespaces: ["depot"], cluster: "other" });
  await moveChange(cs, here, {}, "change.glass-broken");
  await moveChange(cs, there, {}, "change.approved-automatically");
  for (const [filter, changes, count] of [
    [{ namespace: "depot" }, [there, here], 4],
    [{ namespace: "depot", cluster: "sandbox" }, [here], 2],
    [{ cluster: "other" }, [there], 2],
    [{ namespace: "depot", action: "change.glass-broken,change.approved-automatically" }, [there, here], 2],
  ]) {
    expect((await rows(cs.admin, filter)).map(({ number }) => Number(number))).toEqual(
      changes.map(({ number }) => number),
    );
    expect(await entries(cs.admin, filter)).toHaveLength(count);
  }
  expect(await entries(cs.guest, { namespace: "depot" })).toEqual([]);
  expect(() => parseAuditFilter({ action: "change.approved,nonsense" })).toThrow("action");
});

test("who acted is given by a whole email, or by part of a name or an address", async () => {
  const { id: change } = await storeChange(cs, {});
  await cs.app.store.client.user.update({ where: { id: cs.developer.actor.id }, data: { name: "Zoë Ünal" } });
  for (const [actor, count] of [
    [email("developer"), 1],
    ["ÜNAL zoë", 1],
    ["developer@", 1],
    [email("eveloper"), 0],
    ["approver", 0],
    ["%", 0],
  ]) {
    expect(await entries(cs.admin, { change, actor }), actor).toHaveLength(count);
    expect(await rows(cs.admin, { change, actor }), actor).toHaveLength(count);
  }
});

test("a search finds a change by an object that it writes, and not by one that it leaves alone", async () => {
  const step = (name, effect) => scale(1, 2, { target: { ...cart, name }, effect });
  const plan = { ...planOf([step("storefront", "update"), step("mailer", "unchanged")]), digest: "a".repeat(64) };
  const { id } = await storeChange(cs, { plan });
  expect((await listChanges(cs.viewer, { q: "deployment storefront" })).items).toMatchObject([{ id }]);
  expect((await listChanges(cs.viewer, { q: "mailer" })).items).toEqual([]);
});

test("a range takes each change that something happened to in it, and goes past one page", async () => {
  const { id } = await storeChange(cs);
  await transaction(cs.app.store, async (tx) => {
    for (let count = 0; count < 201; count += 1)
      await appendAudit(tx, { action: "change.held", actor: null, changeId: id });
    await tx.client.auditEntry.updateMany({
      where: { action: "change.held" },
      data: { at: new Date("2020-06-30T23:59:59.999Z") },
    });
  });
  const june = { from: "2020-06-01", to: "2020-06-30" };
  expect(new Set((await entries(cs.viewer, june)).map(({ seq }) => seq)).size).toBe(201);
  expect((await rows(cs.viewer, june)).map(({ url }) => url)).toEqual([`${cs.app.settings.url}/changes/${id}`]);
  expect(await rows(cs.viewer, { ...june, timeZone: "Europe/Berlin" })).toEqual([]);
  expect(await rows(cs.viewer, { change: id, from: "0001-01-01", to: "9999-12-31", timeZone: "-08:00" })).toHaveLength(
    1,
  );
});

test.each([
  ["2026-03-31", undefined, "2026-03-31T00:00:00.000Z", "2026-03-31T23:59:59.999Z"],
  ["2026-03-29", "Europe/Berlin", "2026-03-28T23:00:00.000Z", "2026-03-29T21:59:59.999Z"],
  ["2026-09-06", "America/Santiago", "2026-09-06T04:00:00.000Z", "2026-09-07T02:59:59.999Z"],
  ["2026-03-31T12:00:00 02:00", "Asia/Seoul", "2026-03-31T10:00:00.000Z", "2026-03-31T10:00:00.000Z"],
])("%s in %s runs from %s to %s", (text, timeZone, from, to) => {
  expect(parseAuditFilter({ from: text, to: text, timeZone })).toMatchObject({
    from: new Date(from),
    to: new Date(to),
  });
});

test.each([
  [{ from: "2026-04-01", to: "2026-03-31" }, "The range ends (2026-03-31) before it starts (2026-04-01)."],
  [{ from: "2026-02-30" }, "from: Give a day, such as 2026-03-31"],
  [{ to: "03/04/2026" }, "to: Give a day"],
  [{ to: "2026-03-31T17:00:00" }, "a time with its offset"],
  [{ to: "2026-03-31", timeZone: "Mars/Olympus" }, "timeZone: Give a time zone"],
  [{ format: "xlsx" }, "The format is jsonl or csv."],
])("refuses %j before the download starts", (input, message) => {
  expect(() => exportAudit(cs.viewer, input)).toThrow(message);
});
