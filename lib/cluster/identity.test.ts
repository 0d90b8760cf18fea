import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, serve, writeFiles } from "@/testing/git";
import { identityPath } from "./identity";
import { connect } from "./registry";

test("a write does not go over a new connection to another cluster, while an old connection lasts", async () => {
  // As after a change in DNS: the first connection stays with its cluster, and later ones reach another.
  const uids = new Map();
  const asked = [];
  let release;
  const { url } = await serve((request, response) => {
    if (!uids.has(request.socket)) uids.set(request.socket, uids.size === 0 ? "meant" : "other");
    const uid = uids.get(request.socket);
    asked.push(`${uid} ${request.url}`);
    if (request.url === "/slow") release = () => response.end("{}");
    else response.end(JSON.stringify({ metadata: { uid } }));
  });
  const folder = scratchFolder();
  const clusters = [{ name: "a", cluster: { server: url, "insecure-skip-tls-verify": true } }];
  writeFiles(folder, { config: JSON.stringify({ clusters, contexts: [{ name: "a", context: { cluster: "a" } }] }) });
  const { transport } = connect({ name: "a", kubeconfig: join(folder, "config"), inCluster: false });
  onTestFinished(() => transport.close());
  const write = () => transport.send({ method: "POST", path: "/write", identity: "meant", repeatable: false });

  await write();
  await write();
  const slow = transport.send({ method: "GET", path: "/slow", identity: "meant", repeatable: true });
  await expect.poll(() => release, { interval: 5 }).toBeDefined();
  const outcome = await write().catch((error) => error.reason);
  release();
  await slow;
  expect([outcome, asked]).toEqual([
    "OtherCluster",
    [`meant ${identityPath}`, "meant /write", "meant /write", "meant /slow", `other ${identityPath}`],
  ]);
});
