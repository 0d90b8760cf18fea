import type { Cluster } from "@/lib/cluster/cluster";
import { readObject } from "@/lib/cluster/read";
import { barePath } from "@/lib/cluster/webhook-secret";
import { objectAt, objectsAt, textAt, type JsonObject } from "@/lib/kube/json";
import { parseTarget } from "@/lib/kube/target";
import type { Log } from "@/lib/runtime/log";

export const registrationTarget = parseTarget({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "MutatingWebhookConfiguration",
  name: "countersign",
});

/** Callers need no credentials to have it looked up, and must not be able to keep the cluster busy. */
const freshMs = 5000;

export function lacksSecret(registration: JsonObject | undefined, cluster: string): boolean {
  return objectsAt(registration, "webhooks").some((webhook) => {
    const client = objectAt(webhook, "clientConfig");
    return (textAt(client, "url") ?? textAt(objectAt(client, "service"), "path"))?.endsWith(barePath(cluster));
  });
}

/**
 * Whether the cluster itself calls the path without the secret, as one that was registered by 0.1.0 does. Refusing it
 * would stop its writes or leave them unmutated, and only an approved change may register it again.
 */
export function followBarePath(cluster: Cluster, log: Log): () => Promise<boolean> {
  let isCalled = false;
  let asked: { at: number; done: Promise<void> } | undefined;

  async function ask(): Promise<void> {
    const wasCalled = isCalled;
    isCalled = lacksSecret(await readObject(cluster, registrationTarget), cluster.name);
    if (isCalled && !wasCalled) {
      const advice = "The webhook is registered without its secret, so it answers anyone. Register it again";
      log.warn({ cluster: cluster.name }, advice);
    }
  }

  return async () => {
    // While the cluster does not answer, what it last said holds.
    if (!asked || performance.now() - asked.at >= freshMs)
      asked = { at: performance.now(), done: ask().catch(() => {}) };
    await asked.done;
    return isCalled;
  };
}
