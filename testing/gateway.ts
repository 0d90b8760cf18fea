import { customKind } from "./objects";

/** A CRD under a Gateway API name that takes any fields. A group under k8s.io must say whether it was approved. */
export function gatewayKind(kind: string) {
  const definition = customKind("gateway.networking.k8s.io", kind, `${kind.toLowerCase()}s`);
  const annotations = { "api-approved.kubernetes.io": "unapproved, for tests" };
  return { ...definition, metadata: { ...definition.metadata, annotations } };
}
