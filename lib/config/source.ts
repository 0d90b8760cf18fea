import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { messageOf } from "@/lib/runtime/errors";
import type { Log } from "@/lib/runtime/log";
import { parseConfig } from "./parse";
import { configSchema, type Config } from "./schema";

const pollMs = 1000;

export type ConfigSource = {
  current(): Config;
  /** Why the newest edit is not in force. */
  error(): string | undefined;
  reload(): Promise<void>;
  close(): void;
};

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file);
  // UTF-16 with no byte order mark can be valid UTF-8, but is full of zero bytes.
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error(`${file} is in another encoding, such as UTF-16. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}

/**
 * The configuration file, kept up to date. `accept` sees each version before it is in force, and can refuse it by
 * throwing. A bad version stops the start; later, it leaves the last good one in force.
 */
export async function openConfig(
  file: string | undefined,
  log: Log,
  accept: (config: Config, text: string, isFirst: boolean) => Promise<void>,
): Promise<ConfigSource> {
  let config = configSchema.parse({});
  let acceptedText: string | undefined;
  let error: string | undefined;

  async function load(): Promise<void> {
    const text = file === undefined ? "" : await readText(file);
    if (text === acceptedText) return;
    const next = file === undefined ? config : parseConfig(text, file);
    await accept(next, text, acceptedText === undefined);
    [config, acceptedText] = [next, text];
  }

  async function loadOrKeep(): Promise<void> {
    try {
      await load();
      error = undefined;
    } catch (cause) {
      if (messageOf(cause) !== error) log.error({ why: messageOf(cause) }, "Keeping the last good configuration");
      error = messageOf(cause);
    }
  }

  await load();
  let loading = Promise.resolve();
  const reload = (): Promise<void> => (loading = loading.then(loadOrKeep));
  // Polled, because a mounted ConfigMap changes by a swap of links that a file watch misses.
  const timer = file === undefined ? undefined : setInterval(reload, pollMs).unref();
  return { current: () => config, error: () => error, reload, close: () => clearInterval(timer) };
}
