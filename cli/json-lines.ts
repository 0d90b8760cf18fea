import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { createLog } from "@/lib/runtime/log";

/** Passes the server's log on, and makes entries of the rest: Next.js's banner, or Node's last words in a crash. */
export function relayAsJson(from: Readable, to: Writable, level: "info" | "error"): void {
  const log = createLog(undefined, to);
  createInterface({ input: from }).on("line", (line) => {
    const text = stripVTControlCharacters(line).trim();
    if (line.startsWith('{"level":')) to.write(`${line}\n`);
    else if (text) log[level](text);
  });
}
