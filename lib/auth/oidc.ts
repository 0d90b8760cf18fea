import * as client from "openid-client";
import { readSecret } from "@/lib/config/secret";
import type { OidcConfig } from "@/lib/config/sign-in";
import { fetchAbortably } from "@/lib/runtime/fetch";
import type { SsoRefusal } from "@/lib/wire/sso-refusals";
import type { Claims } from "./claims";

const timeoutSeconds = 10;

/** What ties the provider's answer to the browser that asked for it. */
export type Checks = { state: string; nonce: string; verifier: string };

/** Read for each sign-in, so that a rotated secret needs no restart. */
async function clientAuth({ clientSecretFile, clientSecretEnv }: OidcConfig): Promise<client.ClientAuth> {
  if (!clientSecretFile && !clientSecretEnv) return client.None();
  const secret = await readSecret(clientSecretEnv, clientSecretFile);
  if (!secret) throw new Error(`There is no client secret in ${clientSecretFile ?? clientSecretEnv}.`);
  // OAuth allows no other characters. The provider would only answer that the client is unknown.
  if (!/^[ -~]+$/.test(secret))
    throw new Error(`The client secret in ${clientSecretFile ?? clientSecretEnv} must be one line of ASCII text.`);
  return (server, ...request) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    // Basic authentication escapes the secret first, which some providers do not undo.
    return (takesPost ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...request);
  };
}

class Unreachable extends Error {}

const fetchFromProvider: client.CustomFetch = async (url, options) => {
  // The library's type for a body is wider than the DOM's, and it only sends forms.
  const response = await fetchAbortably(url, options as RequestInit).catch((cause: unknown) => {
    throw new Unreachable(`${url} does not answer`, { cause });
  });
  if (response.status >= 500) throw new Unreachable(`${url} answered ${response.status}`);
  return response;
};

async function discover(oidc: OidcConfig): Promise<client.Configuration> {
  const issuer = new URL(oidc.issuer);
  return client.discovery(issuer, oidc.clientId, undefined, await clientAuth(oidc), {
    timeout: timeoutSeconds,
    [client.customFetch]: fetchFromProvider,
    // By default the library trusts TLS and leaves the ID token's signature unchecked.
    execute: [
      client.enableNonRepudiationChecks,
      ...(issuer.protocol === "http:" ? [client.allowInsecureRequests] : []),
    ],
  });
}

export async function askProvider(oidc: OidcConfig, redirectUri: string): Promise<{ url: URL; checks: Checks }> {
  const checks = {
    state: client.randomState(),
    nonce: client.randomNonce(),
    verifier: client.randomPKCECodeVerifier(),
  };
  const url = client.buildAuthorizationUrl(await discover(oidc), {
    redirect_uri: redirectUri,
    scope: [...new Set(["openid", ...oidc.scopes])].join(" "),
    state: checks.state,
    nonce: checks.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
    code_challenge_method: "S256",
  });
  return { url, checks };
}

/** Redeems the code in `answer`. Many providers keep the email or the groups for their userinfo endpoint. */
export async function readAnswer(oidc: OidcConfig, answer: URL, checks: Checks): Promise<Claims> {
  const provider = await discover(oidc);
  const tokens = await client.authorizationCodeGrant(provider, answer, {
    expectedState: checks.state,
    expectedNonce: checks.nonce,
    pkceCodeVerifier: checks.verifier,
  });
  const idToken = tokens.claims();
  if (!idToken) throw new Error("The provider sent no ID token.");
  const has = (claim: string): boolean => claim in idToken;
  const isComplete = has("email") && has(oidc.groupsClaim) && (has("email_verified") || has("xms_edov"));
  if (isComplete || !provider.serverMetadata().userinfo_endpoint) return { idToken, userInfo: {} };
  return { idToken, userInfo: await client.fetchUserInfo(provider, tokens.access_token, idToken.sub) };
}

/** Redeems a code that was never issued. A provider checks the client first, so its refusal tells which is at fault. */
export async function tryClient(oidc: OidcConfig, redirectUri: string): Promise<"accepted" | "refused"> {
  const provider = await discover(oidc);
  const grant = {
    code: client.randomState(),
    code_verifier: client.randomPKCECodeVerifier(),
    redirect_uri: redirectUri,
  };
  try {
    await client.genericGrantRequest(provider, "authorization_code", grant);
  } catch (error) {
    if (error instanceof client.WWWAuthenticateChallengeError) return "refused";
    if (!(error instanceof client.ResponseBodyError)) throw error;
    if (error.status === 401 || ["invalid_client", "unauthorized_client"].includes(error.error)) return "refused";
  }
  return "accepted";
}

function causesOf(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causesOf(error.cause)] : [];
}

/** The library's errors also hold the provider's whole answer, tokens included, so only their words go to the log. */
export function explainFailure(error: unknown): { refusal: SsoRefusal; why: string } {
  const causes = causesOf(error);
  const isOauth = error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError;
  const words = [...causes.map(({ message }) => message), ...(isOauth ? [error.error, error.error_description] : [])];
  const why = words.filter(Boolean).join(": ").slice(0, 500);
  if (causes.some((cause) => cause instanceof Unreachable)) return { refusal: "unreachable", why };
  if (isOauth && error.error === "access_denied") return { refusal: "denied", why };
  return { refusal: isOauth && error.error === "invalid_grant" ? "expired" : "misconfigured", why };
}
