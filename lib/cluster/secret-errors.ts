import { ClusterError, isClusterError, lacksPermission } from "./error";

export const withheldWarning = "its text is withheld, because it could quote the Secret's values.";

// The API server's own refusals that are made without looking at a value.
const harmless = [
  /^Apply failed with \d+ conflicts?: /,
  /^(namespaces|secrets) "[^"]*" (not found|already exists)$/,
  /^secrets( "[^"]*")? is forbidden: (User |exceeded quota: |unable to create new content )/,
  /^failed to create typed patch object \([^)]*\): [\w.]+: field not declared in schema$/,
];

/** Validation, decoding and webhooks all quote values, in encodings of their own, so only the fields are passed on. */
export function withoutSecretValues(error: unknown): unknown {
  if (!isClusterError(error) || error.status === 0 || error.status === 401 || lacksPermission(error)) return error;
  if (harmless.some((pattern) => pattern.test(error.message))) return error;
  const causes = error.causes.map(({ reason, field }) => ({ reason, field, message: "" }));
  const faults = causes.flatMap(({ reason, field }) => (field ? `${field} (${reason})` : []));
  const webhook = /^admission webhook "[\w.-]+" denied/.exec(error.message)?.[0];
  const what = webhook ? `${webhook} it` : `HTTP status ${error.status}`;
  const where = faults.length > 0 ? `, for ${faults.join(", ")}` : "";
  const message = `${what}${where}. The cluster's own words are withheld, because they could quote the Secret's values.`;
  return new ClusterError(error.code, message, error.status, error.reason, causes);
}
