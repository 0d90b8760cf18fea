import { createClient, type Client } from "@libsql/client";

export function connectSqlite(url: string): Client {
  // Without a busy timeout, a command run beside the server would fail whenever the two write at once.
  return createClient({ url, timeout: 10_000 });
}
