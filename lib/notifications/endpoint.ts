import { z } from "zod";
import type { Receiver } from "@/lib/config/notifications";
import { readSecret } from "@/lib/config/secret";

export type Endpoint = { url: URL; keys: Buffer[] };

const shortestKey = 24;

type Source = { name: string; text: string };

async function read(variable: string | undefined, file: string | undefined): Promise<Source> {
  const name = file ?? variable ?? "";
  const text = await readSecret(variable, file).catch(() => "");
  if (text) return { name, text };
  throw new Error(file ? `${file} is empty or cannot be read.` : `${name} is not set.`);
}

function urlOf({ name, text }: Source): URL {
  // The parser would drop a line break, and join two addresses into one.
  const url = /\s/.test(text) ? null : URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${name} must hold one http or https address.`);
  if (url.username || url.password) throw new Error(`The address in ${name} must have no user name or password.`);
  return url;
}

function keysOf({ name, text }: Source): Buffer[] {
  return text.split(/\s+/).map((secret) => {
    const key = Buffer.from(z.base64().safeParse(/^whsec_(.*)/.exec(secret)?.[1]).data ?? "", "base64");
    if (key.length >= shortestKey) return key;
    throw new Error(`${name} must hold whsec_ followed by at least ${shortestKey} random bytes in base64.`);
  });
}

/** Read for each message, so that a rotated file needs no restart. An error never quotes what was read. */
export async function endpointOf({ format, urlEnv, urlFile, secretEnv, secretFile }: Receiver): Promise<Endpoint> {
  const url = urlOf(await read(urlEnv, urlFile));
  return { url, keys: format === "webhook" ? keysOf(await read(secretEnv, secretFile)) : [] };
}
