// Gets a bare clone ready, then runs one TypeScript file. Plain JavaScript, because nothing is installed yet.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { schemaFor } from "../prisma/providers.js";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Countersign needs Node 20.19 or newer, and this is ${process.version}.`);
  process.exit(1);
}

Object.assign(process.env, { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" });

function run(command, args, env = {}) {
  // What a command prints goes to stderr, so that it never mixes with the output of the file that runs afterwards.
  const { status } = spawnSync(command, args, { stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
  if (status !== 0) {
    console.error(`Failed: ${command} ${args.join(" ")}`);
    process.exit(status ?? 1);
  }
}

/** Does the work unless the stamp shows that it was done for this content of `source`. */
function whenChanged(source, stamp, work) {
  const hash = createHash("sha256").update(readFileSync(source)).digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === hash) return;
  work();
  writeFileSync(stamp, hash);
}

whenChanged("package-lock.json", "node_modules/.countersign-stamp", () => {
  const install = existsSync("node_modules") ? ["install", "--no-save"] : ["ci"];
  // Under `prepare`, npm hands down the options of the command that is packing or installing this folder.
  const here = ["--global=false", "--dry-run=false"];
  // No dependency needs its install script, and Prisma's would download an engine that is never used.
  run("npm", [...install, ...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
});

whenChanged("prisma/schema.prisma", "lib/db/generated/postgresql/.stamp", () => {
  const generate = (schema) =>
    // Prisma only checks that its schema engine exists, so any file will do.
    run(process.execPath, ["node_modules/prisma/build/index.js", "generate", "--schema", schema], {
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    });
  // Prisma empties the outer client's folder only in part, and then refuses what is left of the inner one.
  rmSync("lib/db/generated", { recursive: true, force: true });
  generate("prisma/schema.prisma");
  const derived = "lib/db/generated/postgresql.prisma";
  writeFileSync(derived, schemaFor("postgresql", readFileSync("prisma/schema.prisma", "utf8")));
  generate(derived);
});

const [file] = process.argv.splice(2, 1);
(await import("tsx/esm/api")).register();
await import(pathToFileURL(resolve(file)).href);
