import { join } from "node:path";
import { expect, inject, onTestFinished, vi } from "vitest";
import { readKubeconfig } from "@/sandbox/kubeconfig";
import { admin, test } from "@/testing/cluster-test";
import { scratchFolder } from "@/testing/git";
import { pointAt, startProxy } from "@/testing/kubeconfigs";
import { connect } from "./registry";

const shared = inject("sandbox").kubeconfig;
const { port } = new URL(readKubeconfig(shared).server);

function open(endpoint) {
  const named = { "tls-server-name": "kubernetes", ...endpoint };
  const kubeconfig = pointAt(join(scratchFolder(), "kubeconfig"), shared, undefined, named);
  const { transport } = connect(
    { name: "sandbox", inCluster: false, kubeconfig },
    { timeoutMs: 30_000, retryDelayMs: 1 },
  );
  onTestFinished(() => transport.close());
  return transport;
}

const create = (transport, space, name) =>
  transport.send({ method: "POST", path: space.core("configmaps"), body: { metadata: { name } }, repeatable: false });

test.for([
  ["http", "me:p%40ss@", "localhost:1"],
  ["socks5", "", "localhost"],
])("writes through the kubeconfig's %s proxy, over one connection", async ([kind, login, target], { space }) => {
  const proxy = await startProxy(kind);
  const transport = open({ server: "https://localhost:1", "proxy-url": `${kind}://${login}${proxy.host}` });
  for (const name of ["first", "second"]) await create(transport, space, name);
  await admin.get(space.core("configmaps/second"));
  expect(proxy.asked).toEqual([target]);
});

test.for(["http", "socks5"])(
  "holds the certificate to the server's address, behind a %s proxy",
  async (kind, { space }) => {
    const { host } = await startProxy(kind);
    const through = {
      "proxy-url": `${kind}://${kind === "http" ? "me:p%40ss@" : ""}${host}`,
      "tls-server-name": undefined,
    };
    await create(open(through), space, "by-address");
    await expect(create(open({ ...through, server: "https://127.0.0.2:1" }), space, "other")).rejects.toThrow(
      "IP: 127.0.0.2 is not in the cert's list",
    );
  },
);

test("follows HTTPS_PROXY and NO_PROXY, and names a proxy that refuses without its password", async ({ space }) => {
  const proxy = await startProxy("http");
  onTestFinished(() => vi.unstubAllEnvs());
  // This address stays on the machine, and yet it is no loopback address.
  const server = `https://0.0.0.0:${port}`;
  vi.stubEnv("NO_PROXY", "example.com");
  vi.stubEnv("HTTPS_PROXY", `me:p%40ss@${proxy.host}`);
  await create(open({ server }), space, "proxied");
  expect(proxy.asked).toEqual([`0.0.0.0:${port}`]);

  vi.stubEnv("HTTPS_PROXY", `http://me:wrong@${proxy.host}`);
  await expect(create(open({ server }), space, "refused")).rejects.toMatchObject({
    message: `The cluster sandbox cannot be reached through the proxy ${proxy.host}: Bad response: 407.`,
  });

  vi.stubEnv("NO_PROXY", "0.0.0.0/8");
  await create(open({ server }), space, "direct");
  expect(proxy.asked).toHaveLength(1);
});
