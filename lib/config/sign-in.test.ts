import { expect, test } from "vitest";
import { parseConfig } from "./parse";

const oidc = { issuer: "https://id.example.com", clientId: "countersign" };

test.each([
  [{ passwords: false }, "nobody could sign in"],
  [{ oidc: { ...oidc, clientSecret: "written out" } }, "clientSecret"],
  [{ oidc: { ...oidc, issuer: "http://id.example.com" } }, "must use https"],
  [{ oidc: { ...oidc, issuer: "id.example.com" } }, "must be an https address"],
  [{ oidc: { ...oidc, issuer: `${oidc.issuer}/.well-known/openid-configuration` } }, "the issuer itself"],
  [{ oidc: { ...oidc, issuer: "https://login.microsoftonline.com/common/v2.0" } }, "your own tenant"],
  [{ oidc: { ...oidc, clientSecretFile: "a", clientSecretEnv: "A" } }, "not both"],
  [{ trustedProxies: ["ingress"] }, "CIDR"],
])("refuses the sign-in settings %j", (signIn, message) => {
  expect(() => parseConfig(JSON.stringify({ signIn }), "config.yaml")).toThrow(message);
});
