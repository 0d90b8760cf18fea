import { z } from "zod";
import { eventTypes } from "@/lib/wire/notifications";
import { namespacePattern, variableName } from "./values";

const variable = variableName.optional();
const file = z
  .string()
  .min(1)
  .refine((path) => !/^whsec_|:\/\//.test(path), "must be the path of a file, and not what the file holds")
  .optional();
const keptOut = (key: string): z.ZodOptional<z.ZodUndefined> =>
  z.undefined(`would go into the audit trail with this file. Use ${key}Env or ${key}File`).optional();

const receiverSchema = z
  .strictObject({
    name: z.string().regex(/^[a-z0-9][a-z0-9-]{0,62}$/, "must be up to 63 small letters, digits and dashes"),
    format: z.enum(["slack", "webhook"]),
    url: keptOut("url"),
    urlEnv: variable,
    urlFile: file,
    secret: keptOut("secret"),
    secretEnv: variable,
    secretFile: file,
    clusters: z.array(z.string().min(1)).min(1).default(["*"]),
    namespaces: z.array(namespacePattern).min(1, "lists no namespace; leave it out for the whole cluster").optional(),
    events: z
      .array(z.enum(eventTypes))
      .min(1)
      .default(eventTypes.filter((type) => type !== "change.succeeded")),
  })
  .refine(({ urlEnv, urlFile }) => !urlEnv !== !urlFile, "needs either urlEnv or urlFile")
  .refine(
    ({ format, secretEnv, secretFile }) => format !== "webhook" || !secretEnv !== !secretFile,
    "a webhook is signed, so it needs either secretEnv or secretFile",
  )
  .refine(
    ({ format, secretEnv, secretFile }) => format !== "slack" || !(secretEnv || secretFile),
    "Slack checks no signature, so it takes no secretEnv or secretFile",
  );

export const notificationsSchema = z
  .strictObject({
    receivers: z
      .array(receiverSchema)
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two receivers have the same name")
      .default([]),
  })
  .prefault({});

export type Receiver = z.infer<typeof receiverSchema>;
