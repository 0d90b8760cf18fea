import { z } from "zod";
import { isLoopback } from "@/lib/runtime/addresses";
import { duration, variableName } from "./values";

// Under these, Entra ID vouches for every organisation, and each can give its people any role's name.
const everyTenant = /^https:\/\/login\.microsoftonline\.\w+\/(common|organizations|consumers)\b/i;

// The file's text goes into the audit trail, so it only says where the client secret is.
const oidcSchema = z
  .strictObject({
    name: z.string().min(1).max(40).default("single sign-on"),
    issuer: z
      .url({ protocol: /^https?$/, error: "must be an https address", abort: true })
      .refine(
        (text) => new URL(text).protocol === "https:" || isLoopback(new URL(text).hostname),
        "must use https, except on loopback",
      )
      .refine(
        (text) => !everyTenant.test(text),
        "must name your own tenant: https://login.microsoftonline.com/<tenant id>/v2.0",
      )
      .refine((text) => !text.includes("/.well-known/"), "must be the issuer itself, without /.well-known/"),
    clientId: z.string("must be text; put a number in quotes").min(1),
    clientSecretFile: z.string().min(1).optional(),
    clientSecretEnv: variableName.optional(),
    scopes: z
      .array(z.string().regex(/^[!#-[\]-~]+$/, "must be one scope, with no space"))
      .default(["email", "profile"]),
    groupsClaim: z.string().min(1).default("groups"),
    assumeEmailVerified: z.boolean().default(false),
    sessionExpiry: duration.default("12h"),
    membershipExpiry: duration.default("7d"),
  })
  .refine(
    ({ clientSecretFile, clientSecretEnv }) => !clientSecretFile || !clientSecretEnv,
    "takes clientSecretFile or clientSecretEnv, not both",
  );

const addressRange = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], "must be an IP address or a CIDR range");

export const signInSchema = z
  .strictObject({
    passwords: z.boolean().default(true),
    oidc: oidcSchema.optional(),
    trustedProxies: z.array(addressRange).default([]),
  })
  .refine(({ passwords, oidc }) => passwords || oidc, "without passwords it needs oidc, or nobody could sign in")
  .prefault({});

export type OidcConfig = z.infer<typeof oidcSchema>;
