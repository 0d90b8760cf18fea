/**
 * Reads DATABASE_URL as libpq does, since providers print their addresses for it. The driver's own reading differs: it
 * takes every `sslmode` for `verify-full`, `system` for a file's name, and no `sslmode` for plain text.
 *
 * Where the driver cannot do what libpq would, the connection is the stricter one. It never falls back from TLS.
 */
import type pg from "pg";
import { parseIntoClientConfig } from "pg-connection-string";
import { isLoopback } from "@/lib/runtime/addresses";
import { messageOf } from "@/lib/runtime/errors";

const modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

type Stated = { mode: string | undefined; authority: string | undefined; bindsChannel: boolean };

const fault = (what: string): Error => new Error(`DATABASE_URL ${what}.`);

function modeFor(host: string, { mode, authority, bindsChannel }: Stated): string {
  if (mode !== undefined && !modes.includes(mode))
    throw fault(`has an unknown sslmode. Use one of ${modes.join(", ")}`);
  if (host.startsWith("/")) return "disable";
  if (authority === "system") {
    // Anyone can get a certificate from a public authority, so only the name in it proves anything.
    if (mode && mode !== "verify-full") throw fault("has sslrootcert=system, which takes sslmode=verify-full");
    return "verify-full";
  }
  if (mode === "verify-ca" && !authority) throw fault("has sslmode=verify-ca, which takes sslrootcert=<file>");
  if (bindsChannel && mode === "disable") throw fault("has channel_binding=require, which takes TLS");
  if (mode === "disable" || mode?.startsWith("verify-")) return mode;
  // The driver binds the channel when it is offered, but cannot insist. A checked certificate keeps out the same attack.
  if (bindsChannel && !authority) return "verify-full";
  return mode !== "require" && !authority && isLoopback(host) ? "disable" : "require";
}

export function readAddress(url: string, env: Record<string, string | undefined> = process.env): pg.ClientConfig {
  const query = new URLSearchParams(/\?(.*)/.exec(url)?.[1]);
  const last = (name: string): string | undefined => query.getAll(name).at(-1) || undefined;
  const stated: Stated = {
    mode: last("sslmode") ?? (last("ssl") === "true" ? "require" : env.PGSSLMODE || undefined),
    authority: last("sslrootcert") ?? (env.PGSSLROOTCERT || undefined),
    bindsChannel: last("channel_binding") === "require",
  };

  // Of two parameters with one name, the later counts.
  function parse(sslmode: string, sslrootcert = ""): pg.ClientConfig {
    const settled = `uselibpqcompat=true&sslmode=${sslmode}&sslrootcert=${encodeURI(sslrootcert)}`;
    try {
      return parseIntoClientConfig(`${url}${url.includes("?") ? "&" : "?"}${settled}`);
    } catch (error) {
      throw fault(`cannot be used: ${messageOf(error)}`);
    }
  }

  const host = parse("disable").host || env.PGHOST || "localhost";
  if (host.includes(",")) throw fault("names several hosts. Give one that always leads to the primary");
  const mode = modeFor(host, stated);
  const config = parse(mode, mode === "disable" || stated.authority === "system" ? "" : stated.authority);
  const enableChannelBinding = last("channel_binding") !== "disable";
  return { ...config, host, database: last("dbname") ?? config.database, enableChannelBinding };
}
