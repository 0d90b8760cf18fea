import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startNotifier } from "@/lib/notifications/notifier";
import { approveChange } from "@/lib/services/changes/approve";
import { listPeople, markRead } from "@/lib/services/changes/comments";
import { commentOnChange, rejectChange } from "@/lib/services/changes/control";
import { getProgress, listChanges } from "@/lib/services/changes/read";
import { email, eventually, grantsWith, install } from "@/testing/installation";
import { signingSecret, startReceiver } from "@/testing/receiver";
import { storeChange } from "@/testing/stored-changes";
import { transaction } from "./store";
import { findUser, insertUser, saveUser } from "./users";

async function installed() {
  const cs = await install();
  onTestFinished(cs.close);
  return cs;
}

const unreadOf = async (who) =>
  (await listChanges(who, { view: "unread" })).items.map(({ number, unread }) => `#${number} ${unread}`);
const mentioned = ({ timeline }) => timeline.at(-1).details.mentions?.map(({ email }) => email);

test("a mention reaches only people who may see the change", async () => {
  const cs = await installed();
  await cs.configure({ grants: [...grantsWith("shop"), { role: "viewer", groups: ["readers"] }] });
  await transaction(cs.app.store, async (tx) => {
    const reader = { name: "Other", groups: ["readers"] };
    await insertUser(tx, { ...reader, email: "viewer@other.example" });
    await insertUser(tx, { ...reader, email: "robot@other.example", isService: true });
    await insertUser(tx, { name: "Unseen", groups: [], email: "admin@other.example" });
    await saveUser(tx, { ...(await findUser(tx, { email: email("second") }))!, disabled: true });
  });
  const { id } = await storeChange(cs, { namespaces: ["payments"] });
  const comment = `@admin @viewer @viewer@other.example @robot @second @guest @${email("shopkeeper")} @nobody`;

  expect(mentioned(await commentOnChange(cs.approver, { id, comment }))).toEqual([
    email("admin"),
    "viewer@other.example",
  ]);
  const { items } = await listPeople(cs.viewer, { id });
  expect(items.map(({ name }) => name)).toEqual(["admin", "approver", "developer"]);
  await expect(listPeople(cs.guest, { id })).rejects.toMatchObject({ code: "not-found" });
});

test("a change is unread for its requester and those mentioned, until they have been shown the comment", async () => {
  const cs = await installed();
  const [{ id }, other] = [await storeChange(cs), await storeChange(cs)];
  await commentOnChange(cs.developer, { id: other.id, comment: "A note to @developer." });
  const first = await commentOnChange(cs.approver, { id, comment: "@guest, @developer: why?" });
  const second = await commentOnChange(cs.second, { id, comment: "I wonder too." });
  await rejectChange(cs.approver, { id: other.id, comment: "No." });

  expect(await Promise.all([cs.developer, cs.guest, cs.approver].map(unreadOf))).toEqual([
    ["#2 comment", "#1 mention"],
    ["#1 mention"],
    [],
  ]);
  expect(await markRead(cs.developer, { id, seq: first.lastComment })).toMatchObject({ unread: "mention" });
  await markRead(cs.developer, { id, seq: second.lastComment });
  expect(await unreadOf(cs.developer)).toEqual(["#2 comment"]);
  expect(await getProgress(cs.guest, { id })).toMatchObject({ unread: "mention" });

  await cs.configure({ grants: grantsWith("elsewhere") });
  expect(await unreadOf(await cs.as("guest"))).toEqual([]);
});

test("each receiver hears a comment once, also one that comes with a decision", async () => {
  const [cs, remote] = [await installed(), await startReceiver()];
  onTestFinished(remote.stop);
  const files = { all: `${remote.url}/all/`, talk: `${remote.url}/talk/`, chat: `${remote.url}/chat/`, signingSecret };
  for (const [name, text] of Object.entries(files)) await writeFile(join(cs.app.settings.dataDir, name), text);
  const hook = (name: string) => ({ name, format: "webhook", urlFile: name, secretFile: "signingSecret" });
  const events = ["change.commented"];
  await cs.configure({
    notifications: {
      receivers: [hook("all"), { ...hook("talk"), events }, { name: "chat", format: "slack", urlFile: "chat", events }],
    },
    policy: { rules: [{ name: "two", approvals: 2 }] },
  });
  const [{ id, digest }, other] = [await storeChange(cs), await storeChange(cs)];
  await commentOnChange(cs.viewer, { id, comment: "<!channel> @admin" });
  await approveChange(cs.approver, { id, digest, comment: "Over to @second" });
  await approveChange(cs.second, { id, digest, comment: "Go, @developer" });
  await approveChange(cs.second, { id: other.id, digest });
  await rejectChange(cs.approver, { id: other.id, comment: "No, @guest" });

  const notifier = startNotifier(cs.app, { pollMs: 10 });
  const waiting = () => cs.app.store.client.outboxMessage.count({ where: { state: { not: "delivered" } } });
  await eventually(async () => expect(await waiting()).toBe(0), 10_000).finally(notifier.stop);
  const heard = (name: string) =>
    remote.at(name).flatMap(({ json: { type, data } }) => data.mentions?.map((one) => `${type} ${one.name}`) ?? type);
  expect(heard("all").slice(2)).toEqual([
    "change.commented admin",
    "change.commented second",
    "change.approved developer",
    "change.rejected guest",
  ]);
  expect(heard("talk")).toEqual(["admin", "second", "developer", "guest"].map((name) => `change.commented ${name}`));
  expect(
    remote
      .at("chat")[0]
      .json.blocks.slice(-3, -1)
      .map(({ text }) => text.text),
  ).toEqual([`By viewer (${email("viewer")}): &lt;!channel&gt; @admin`, `Mentions: admin (${email("admin")})`]);
});
