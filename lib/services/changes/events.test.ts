import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { insertSession } from "@/lib/db/sessions";
import { transaction } from "@/lib/db/store";
import { createToken } from "@/lib/services/accounts/tokens";
import { callerOfToken } from "@/lib/services/web/authenticate";
import { eventStream } from "@/lib/services/web/streams";
import { eventually, install } from "@/testing/installation";
import { watchChanges } from "./events";

async function installed() {
  const cs = await install();
  onTestFinished(cs.close);
  const tell = (id, namespace = "shop") =>
    cs.app.store.notices.emit("change", { id, places: [{ cluster: "sandbox", namespace }] });
  return { cs, tell };
}

async function withSession(caller) {
  const { token } = await transaction(caller.store, (tx) => insertSession(tx, caller.actor.id, 60_000));
  const { id } = await caller.store.client.session.findFirst({ where: { token } });
  return { ...caller, credential: { sessionId: id } };
}

const withToken = async (caller) => callerOfToken(caller, `Bearer ${(await createToken(caller, { name: "a" })).token}`);

function listen(caller) {
  const heard = { rounds: [], isSignedOut: false };
  const send = (events) => heard.rounds.push(events.map(({ id }) => id));
  onTestFinished(watchChanges(caller, send, () => (heard.isSignedOut = true)));
  return heard;
}

test("tells each listener of a burst in two rounds, by their own grants and their own sign-in", async () => {
  const { cs, tell } = await installed();
  const gone = await withSession(cs.admin);
  const callers = [gone, await withToken(cs.guest), await withSession(cs.viewer), await withToken(cs.nobody)];
  const [signedOut, guest, viewer, nobody] = callers.map(listen);
  await cs.app.store.client.session.delete({ where: { id: gone.credential.sessionId } });

  tell("first");
  for (let count = 0; count < 100; count += 1) for (const namespace of ["shop", "bank"]) tell(namespace, namespace);
  await eventually(() => expect(viewer.rounds).toEqual([["first"], ["shop", "bank"]]));
  expect([guest.rounds, nobody.rounds]).toEqual([[["first"], ["shop"]], []]);
  expect(signedOut).toEqual({ rounds: [], isSignedOut: true });
});

test("tells again of a change that moves while it is being told of, and of one that an outage held up", async () => {
  const { cs, tell } = await installed();
  const { client, log } = cs.app.store;
  const heard = listen(await withSession(cs.viewer));
  tell("a");
  tell("a");
  await eventually(() => expect(heard.rounds).toEqual([["a"], ["a"]]));

  await client.$executeRaw`ALTER TABLE "Session" RENAME TO "Away"`;
  const logged = vi.spyOn(log, "error");
  tell("b");
  await eventually(() => expect(logged).toHaveBeenCalled());
  await client.$executeRaw`ALTER TABLE "Away" RENAME TO "Session"`;
  tell("c");
  await eventually(() => expect(heard.rounds.slice(2).flat()).toEqual(["b", "c"]));
});

test("ends the stream of a client that does not read it", async () => {
  const { cs, tell } = await installed();
  const { body } = eventStream(cs.viewer);
  const { notices } = cs.app.store;
  for (let count = 0; count < 1000 && notices.listenerCount("change") > 0; count += 1) {
    tell("a");
    await sleep(5);
  }
  expect(notices.listenerCount("change")).toBe(0);
  await body.cancel();
});
