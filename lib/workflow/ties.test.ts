import fc from "fast-check";
import { expect, test } from "vitest";
import { handedOver, tiesOf } from "./ties";

const then = new Date("2026-03-01T12:00:00Z");
const person = (name, signIn = {}) => ({
  id: name,
  name,
  email: `${name}@example.com`,
  signIn: { handovers: [], ...signIn },
});
const through = (how, admin, name) => person(name, { handovers: handedOver(how, admin, name, then) });
const ties = (requester, reviewer, more = {}, now = then) =>
  tiesOf({ requester, signIn: requester.signIn, authors: [], amendments: [], approvals: [], ...more }, reviewer, now);

const [admin, other] = [person("admin"), person("other")];
const reset = through("reset", admin, "b");
const warning = { severity: "warning", message: "admin reset the password of b on 2026-03-01." };

test.each([
  ["the requester", admin, {}],
  ["the person acted for", other, { onBehalfOf: admin }],
  ["an amender", other, { amendments: [{ by: admin }] }],
  ["a commit's author", other, { authors: [admin.email] }],
  ["an earlier approver", other, { approvals: [{ approver: admin }] }],
  ["whoever broke the glass", other, { breakGlass: { by: admin } }],
])("an approval from an account that %s reset is a warning", (_who, requester, more) => {
  expect(ties(requester, reset, more)).toEqual([warning]);
});

test("an admin who is no party ties only accounts that both came through them", () => {
  expect(ties(other, reset)).toEqual([]);
  expect(ties(through("invited", admin, "a"), reset)).toEqual([
    warning,
    { severity: "info", message: "admin invited a on 2026-03-01." },
  ]);
});

test("after 30 days a reset is still told of, and a link no longer", () => {
  const linked = person("a", { linkedAt: then.toISOString() });
  const later = new Date("2026-03-31T12:00:00Z");
  expect(ties(reset, admin, {}, later)).toEqual([{ ...warning, severity: "info" }]);
  expect([ties(linked, admin).length, ties(admin, linked).length, ties(linked, admin, {}, later).length]).toEqual([
    1, 1, 0,
  ]);
});

test("an ordinary change has no tie, though one admin set up everyone on it", () => {
  const [a, b, pipeline] = [
    through("invited", admin, "a"),
    through("invited", admin, "b"),
    through("token", admin, "ci"),
  ];
  const byDeputy = through("invited", through("invited", admin, "deputy"), "c");
  const longAfter = new Date("2026-06-01");
  expect([ties(a, b), ties(pipeline, b), ties(byDeputy, b), ties(a, reset, {}, longAfter)]).toEqual([[], [], [], []]);
});

test("an admin who acts on a change is tied to those whom they invited", () => {
  const [a, b] = [through("invited", admin, "a"), through("invited", admin, "b")];
  const invited = (name) => ({ severity: "info", message: `admin invited ${name} on 2026-03-01.` });
  expect([ties(admin, b), ties(a, admin), ties(a, b, { approvals: [{ approver: admin }] })]).toEqual([
    [invited("b")],
    [invited("a")],
    [invited("b")],
  ]);
});

test("two accounts are tied if one was reached from the other, or either by a recent reset since they parted", () => {
  const step = fc.tuple(fc.constantFrom("invited", "reset", "token"), fc.nat());
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), (steps) => {
      const held = [{ account: admin, line: ["admin"], resets: [] }];
      for (const [how, from] of steps) {
        const [{ account, line, resets }, name] = [held[from % held.length], `account${held.length}`];
        held.push({
          account: through(how, account, name),
          line: [...line, name],
          resets: how === "reset" ? [...resets, name] : resets,
        });
      }
      for (const one of held) {
        for (const two of held.filter((other) => other !== one)) {
          const isDirect = one.line.includes(two.account.id) || two.line.includes(one.account.id);
          const isReset = one.resets.join() !== two.resets.join();
          expect(ties(one.account, two.account).length > 0).toBe(isDirect || isReset);
        }
      }
    }),
  );
});
