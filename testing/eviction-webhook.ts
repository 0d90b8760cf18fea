import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { selfSigned } from "@/lib/admission/self-signed";
import { LOOPBACK } from "@/sandbox/ports";
import { eventually } from "./installation";
import type { Body, kube } from "./kube";

/**
 * A real admission webhook that answers the evictions of one namespace with 429, as an operator's does while it moves
 * a Pod. `evictions` are the Pods' names in those that were no dry runs.
 */
export async function holdEvictions(admin: ReturnType<typeof kube>, namespace: string) {
  const operator = { holds: true, holdsDryRuns: true, evictions: [] as string[] };
  const pem = await selfSigned(LOOPBACK);
  const server = createServer({ cert: pem, key: pem }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = (await json(incoming)) as Body;
    if (!request.dryRun) operator.evictions.push(request.name);
    const allowed = !operator.holds || (request.dryRun && !operator.holdsDryRuns);
    const response = {
      uid: request.uid,
      allowed,
      ...(!allowed && { status: { code: 429, message: "It is being moved" } }),
    };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, LOOPBACK), "listening");

  const path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
  const webhook = {
    name: "mover.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "NoneOnDryRun",
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods/eviction"] }],
    clientConfig: {
      url: `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
      caBundle: btoa(new X509Certificate(pem).toString()),
    },
  };
  await admin.post(path, { metadata: { name: namespace }, webhooks: [webhook] });
  onTestFinished(async () => {
    await admin.delete(`${path}/${namespace}`);
    server.close().closeAllConnections();
  });
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: "none" } };
  const probe = `/api/v1/namespaces/${namespace}/pods/none/eviction?dryRun=All`;
  await eventually(async () => expect((await admin.request("POST", probe, { body })).status).toBe(429));
  return operator;
}
