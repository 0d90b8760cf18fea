// Takes the place of the server.js in Next's standalone output. That one moves into the package's folder, where the
// operator's relative paths would lead nowhere, and listens on whatever HOSTNAME names, which in a Pod is not loopback.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { packagePath } from "@/lib/runtime/package";

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { port: text, hostname: text, keepAliveTimeout: text } });
const { config } = JSON.parse(readFileSync(packagePath(".next/required-server-files.json"), "utf8"));
Object.assign(process.env, { NODE_ENV: "production", __NEXT_PRIVATE_STANDALONE_CONFIG: JSON.stringify(config) });

const load = createRequire(import.meta.url);
load("next");
const { startServer }: typeof import("next/dist/server/lib/start-server") = load("next/dist/server/lib/start-server");
await startServer({
  dir: packagePath("."),
  isDev: false,
  port: Number(values.port),
  hostname: values.hostname,
  keepAliveTimeout: Number(values.keepAliveTimeout),
});
