import { randomBytes } from "node:crypto";
import { ApiClient, APPLY_PATCH, MERGE_PATCH, type Payload } from "@/sandbox/api-client";
import { readKubeconfig } from "@/sandbox/kubeconfig";
import { waitFor } from "@/sandbox/wait";

/** Whatever the API server answered. Tests reach into it freely. */
export type Body = ReturnType<typeof JSON.parse>;
export type Kube = ReturnType<typeof kube>;

/** An admin's client for arranging a test and checking its result. It owes nothing to the code under test. */
export function kube(kubeconfigPath: string) {
  const client = new ApiClient(readKubeconfig(kubeconfigPath), "test-admin");

  /** Gives any answer, whatever its status, and throws when there is none. */
  const request = (method: string, path: string, payload?: Payload): Promise<{ status: number; body: Body }> =>
    client.request(method, path, payload);

  return {
    request,
    get: (path: string) => client.call<Body>("GET", path),
    post: (path: string, body: unknown) => client.call<Body>("POST", path, { body }),
    patch: (path: string, body: unknown) => client.call<Body>("PATCH", path, { body, contentType: MERGE_PATCH }),
    delete: (path: string) => client.call<Body>("DELETE", path),

    /** A server-side apply to an object's own path. It takes over fields from other managers. */
    apply(path: string, body: unknown, manager = "test-admin") {
      const query = new URLSearchParams({ fieldManager: manager, force: "true" });
      const url = `${path}${path.includes("?") ? "&" : "?"}${query}`;
      return client.call<Body>("PATCH", url, { body, contentType: APPLY_PATCH });
    },

    /** A new namespace that admits Pods, which takes its default ServiceAccount. */
    async namespace(prefix: string) {
      const name = `${prefix}-${randomBytes(4).toString("hex")}`;
      await client.call("POST", "/api/v1/namespaces", { body: { metadata: { name } } });
      const account = `/api/v1/namespaces/${name}/serviceaccounts/default`;
      await waitFor(account, async () => (await request("GET", account)).status === 200);
      return name;
    },
  };
}
