import { z } from "zod";
import { namespaceSchema } from "@/lib/kube/names";

const file = z.string().min(1).optional();
const port = z.int().min(1).max(65535);

const webhookSchema = z
  .strictObject({
    enabled: z.boolean().default(false),
    /** The address to listen on. Without it, all of them. */
    host: z.string().min(1).optional(),
    port: port.default(9443),
    url: z
      .url({ protocol: /^https$/, error: "must be an https address", abort: true })
      .refine((url) => /^https:\/\/[^/?#@]+\/?$/.test(url), "must have only a host and a port")
      .optional(),
    service: z.strictObject({ namespace: namespaceSchema, name: namespaceSchema, port: port.default(443) }).optional(),
    failurePolicy: z.enum(["Ignore", "Fail"]).default("Ignore"),
    timeoutSeconds: z.int().min(1).max(30).default(5),
    exemptNamespaces: z.array(namespaceSchema).default([]),
    certFile: file,
    keyFile: file,
    caFile: file,
    clientCaFile: file,
  })
  .refine(
    ({ enabled, url, service }) => !enabled || url || service,
    "needs a url or a service at which clusters reach it",
  )
  .refine(({ url, service }) => !url || !service, "takes url or service, not both")
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, "takes certFile and keyFile together")
  .refine(({ certFile, caFile }) => certFile || !caFile, "caFile says who signed certFile, so it needs one");

export const mutationsSchema = z
  .strictObject({
    selectorPrefix: z
      .string()
      .regex(/^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/, "must be the start of a label's key, with no dot at its end")
      .optional(),
    appExceptions: z.array(z.string().min(1)).default([]),
    webhook: webhookSchema.prefault({}),
  })
  .prefault({});

export type WebhookSettings = z.infer<typeof webhookSchema>;
