import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, vi } from "vitest";
import { readKubeconfig } from "@/sandbox/kubeconfig";
import { admin, test } from "@/testing/cluster-test";
import { scratchFolder, writeFiles } from "@/testing/git";
import { eventually } from "@/testing/installation";
import { pointAt } from "@/testing/kubeconfigs";
import { serverVersion } from "./read";
import { connect } from "./registry";

const shared = inject("sandbox").kubeconfig;

function open(source, timeoutMs = 30_000) {
  const cluster = connect({ name: "sandbox", inCluster: false, ...source }, { timeoutMs, retryDelayMs: 1 });
  onTestFinished(() => cluster.transport.close());
  return cluster;
}

/** Whom the API server takes the caller for. */
async function userOf({ transport }) {
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  const { text } = await transport.send({ method: "POST", path, body: {}, repeatable: true });
  return JSON.parse(text).status.userInfo;
}

const whoIs = async (cluster) => (await userOf(cluster)).username.split(":").at(-1);

async function tokenOf(space, name) {
  await admin.post(space.core("serviceaccounts"), { metadata: { name } });
  return (await admin.post(space.core(`serviceaccounts/${name}/token`), { spec: {} })).status.token;
}

/** A plugin beside its kubeconfig, which notes each run. */
function withPlugin(script) {
  const folder = scratchFolder();
  const head = `#!/bin/sh\ncd "${folder}"\necho "$$ $GREETING $COUNTERSIGN_SECRET$KUBERNETES_EXEC_INFO" >> runs\n`;
  writeFileSync(join(folder, "sign-in"), head + script, { mode: 0o700 });
  const env = [{ name: "GREETING", value: "hello" }];
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./sign-in", env };
  const runs = join(folder, "runs");
  return {
    kubeconfig: pointAt(join(folder, "kubeconfig"), shared, { exec }),
    runs: () => (existsSync(runs) ? readFileSync(runs, "utf8").trim().split("\n") : []),
    issue: (status) => writeFiles(folder, { issued: JSON.stringify({ kind: "ExecCredential", status }) }),
  };
}

/** An orphan that has ended stays a zombie, where nothing collects it. */
const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

/** Moves the clock past the time for which files are not read again. */
function later() {
  const now = performance.now() + 2000;
  const started = Date.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now + Date.now() - started);
  onTestFinished(() => clock.mockRestore());
}

test("follows a kubeconfig's token and token file, and never quotes a broken one", async ({ space }) => {
  const folder = scratchFolder();
  const kubeconfig = pointAt(join(folder, "kubeconfig"), shared, { token: await tokenOf(space, "first") });
  const cluster = open({ kubeconfig });
  expect(await whoIs(cluster)).toBe("first");

  writeFiles(folder, { token: `${await tokenOf(space, "second")}\n` });
  pointAt(kubeconfig, shared, { tokenFile: "token" });
  later();
  expect(await whoIs(cluster)).toBe("second");

  writeFiles(folder, { kubeconfig: "users:\n- user: {token: hunter2\n  oops" });
  later();
  await expect(whoIs(cluster)).rejects.toThrow(
    new RegExp(`^The cluster sandbox cannot be reached: ${kubeconfig} is not a valid kubeconfig.$`),
  );
});

test("follows a Pod's token as it is rotated, and reads it at once after a 401", async ({ space }) => {
  const { server, ca } = readKubeconfig(shared);
  const podRoot = scratchFolder();
  const mount = (token) =>
    writeFiles(join(podRoot, "var/run/secrets/kubernetes.io/serviceaccount"), { token, "ca.crt": ca });
  vi.stubEnv("KUBERNETES_SERVICE_HOST", new URL(server).hostname).stubEnv(
    "KUBERNETES_SERVICE_PORT",
    new URL(server).port,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  const [first, second] = [await tokenOf(space, "first"), await tokenOf(space, "second")];
  mount("expired");
  const cluster = open({ inCluster: true, podRoot });
  await expect(whoIs(cluster)).rejects.toThrow("refused Countersign's credentials");
  mount(first);
  expect(await whoIs(cluster)).toBe("first");
  mount(second);
  later();
  expect(await whoIs(cluster)).toBe("second");
});

test("keeps a plugin's token until it expires or is refused", async ({ space }) => {
  vi.stubEnv("COUNTERSIGN_SECRET", "not for plugins");
  onTestFinished(() => void vi.unstubAllEnvs());
  const plugin = withPlugin("cat issued");
  const cluster = open(plugin);
  const inAnHour = new Date(Date.now() + 3_600_000);
  plugin.issue({ token: await tokenOf(space, "first"), expirationTimestamp: new Date() });
  expect(await Promise.all([whoIs(cluster), whoIs(cluster)])).toEqual(["first", "first"]);
  expect(plugin.runs()).toEqual([expect.stringMatching(/^\d+ hello {.*"interactive":false/)]);

  plugin.issue({ token: await tokenOf(space, "second"), expirationTimestamp: inAnHour });
  later();
  expect(await whoIs(cluster)).toBe("second");
  plugin.issue({ token: await tokenOf(space, "third") });
  later();
  expect([await whoIs(cluster), plugin.runs().length]).toEqual(["second", 2]);

  const revoked = withPlugin("cat issued; cp next issued");
  revoked.issue({ token: "revoked", expirationTimestamp: inAnHour });
  writeFiles(join(revoked.kubeconfig, ".."), {
    next: JSON.stringify({ status: { token: await tokenOf(space, "new") } }),
  });
  const other = open(revoked);
  expect(await Promise.all([whoIs(other), whoIs(other), whoIs(other)])).toEqual(["new", "new", "new"]);
  later();
  expect([await whoIs(other), revoked.runs().length]).toEqual(["new", 2]);
});

test("acts as the user, groups and extras that the kubeconfig names", async () => {
  const { token } = readKubeconfig(shared);
  const as = (more) => pointAt(join(scratchFolder(), "kubeconfig"), shared, { token, ...more });
  const extra = { "example.com/team": ["shop", "cart"] };
  const kubeconfig = as({ as: "rené", "as-uid": "7", "as-groups": ["sre", "运维, EU"], "as-user-extra": extra });
  expect(await userOf(open({ kubeconfig }))).toEqual({
    username: "rené",
    uid: "7",
    groups: ["sre", "运维, EU", "system:authenticated"],
    extra,
  });
  expect(() => open({ kubeconfig: as({ "as-groups": ["sre"] }) })).toThrow("needs `as` beside as-groups");
  expect(() => open({ kubeconfig: as({ as: "a", "as-groups": "sre" }) })).toThrow("has an invalid as-groups");
});

test.for([
  ["echo noise >&2; echo The session has ended. >&2; exit 1", "failed: The session has ended."],
  ["echo token hunter2", "printed no ExecCredential with a token or a certificate."],
])("names a plugin that does `%s`", async ([script, said]) => {
  const plugin = withPlugin(script);
  const message = `The cluster sandbox cannot be reached: its credential plugin, sign-in, ${said}`;
  await expect(whoIs(open(plugin))).rejects.toMatchObject({ code: "cluster-unreachable", message });
});

test("names a plugin that is not installed", async () => {
  const folder = scratchFolder();
  const kubeconfig = pointAt(join(folder, "kubeconfig"), shared, { exec: { command: "./absent" } });
  await expect(whoIs(open({ kubeconfig }))).rejects.toThrow("its credential plugin, absent, cannot be run (ENOENT).");
});

test("a plugin that hangs holds up no other cluster, is named, and is ended", async () => {
  const [held, hasty] = [withPlugin("sleep 600 & echo $! >> runs; wait"), withPlugin("exec sleep 600")];
  const waiting = open(held);
  const order = [];
  const asked = whoIs(waiting).catch(() => order.push("held"));
  await eventually(() => expect(held.runs()).toHaveLength(2));
  await serverVersion(open({ kubeconfig: shared })).then(() => order.push("other"));
  waiting.transport.close();
  await asked;
  expect(order).toEqual(["other", "held"]);

  await expect(whoIs(open(hasty, 300))).rejects.toThrow("its credential plugin, sign-in, did not answer");
  for (const run of [...held.runs(), ...hasty.runs()])
    await eventually(() => expect(isAlive(parseInt(run))).toBe(false));
});

test("closes a replaced cluster's connections, once its requests have been answered", async ({ cs, proxy }) => {
  const before = cs.app.clusters.get("sandbox");
  await Promise.all([serverVersion(before), serverVersion(before)]);
  let release;
  proxy.intercept(() => new Promise((resolve) => (release = resolve)));
  const underWay = before.transport.send({ method: "GET", path: "/version", repeatable: false });
  await eventually(() => expect(release).toBeDefined());
  await cs.configure({ clusters: [{ name: "sandbox", kubeconfig: shared }] });
  release();
  expect((await underWay).text).toContain("gitVersion");
  await eventually(async () => expect(await proxy.openConnections()).toBe(0), 10_000);
  await expect(serverVersion(before)).rejects.toThrow("has just changed");
});
