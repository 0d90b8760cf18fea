import { test as base } from "./cluster-test";
import { startFaultProxy, type FaultProxy } from "./fault-proxy";
import { install } from "./installation";
import type { Kube } from "./kube";
import { ownSandbox } from "./own-cluster";

type Fixtures = {
  secondSandbox: Awaited<ReturnType<typeof ownSandbox>>;
  staging: { admin: Kube; proxy: FaultProxy };
};

/**
 * As the demo has them: `sandbox`, the shared cluster, is production, and `staging` is a second API server that a file
 * starts once. The test's namespace is in both, and each is behind a proxy of its own.
 */
export const test = base.extend<Fixtures>({
  secondSandbox: [
    async ({}, provide) => {
      const own = await ownSandbox();
      await provide(own);
      await own.stop();
    },
    { scope: "file" },
  ],
  staging: async ({ secondSandbox: { admin, sandbox }, space }, provide) => {
    await admin.post("/api/v1/namespaces", { metadata: { name: space.name } });
    const proxy = await startFaultProxy(sandbox.kubeconfig);
    await provide({ admin, proxy });
    await proxy.stop();
  },
  cs: async ({ proxy, staging, space }, provide) => {
    const clusters = [
      { name: "sandbox", environment: "production", kubeconfig: proxy.kubeconfig },
      { name: "staging", environment: "staging", context: "sandbox", kubeconfig: staging.proxy.kubeconfig },
    ];
    const installation = await install({ config: { clusters }, guestNamespace: space.name });
    await provide(installation);
    await installation.close();
  },
});
