import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { startServer } from "@/e2e/setup/server";
import { closeStore, openStore } from "@/lib/db/lifecycle/open";
import { claimable, dueForCheck, overdue } from "@/lib/db/queue";
import { transaction, type Store } from "@/lib/db/store";
import { insertToken } from "@/lib/db/tokens";
import { insertUser } from "@/lib/db/users";
import { newToken } from "@/lib/runtime/ids";
import { deriveKeys } from "@/lib/runtime/keys";
import type { Person } from "@/lib/workflow/person";
import { writeKubeconfig } from "@/sandbox/kubeconfig";
import { freePort, LOOPBACK } from "@/sandbox/ports";
import { startPostgres } from "@/sandbox/postgres";
import { pending, writeHistory } from "./history";
import { grants, questions, type Question } from "./history-questions";
import { compare, type Row } from "./measure";

type Ending = () => Promise<unknown>;
type Installation = { url: string; store: Store; tokens: Map<string, string> };

// One request is too short to time.
const repeats = 3;

async function install(count: number, onPostgres: boolean, endings: Ending[]): Promise<Installation> {
  const dataDir = await mkdtemp(join(tmpdir(), "countersign-bench-"));
  endings.push(() => rm(dataDir, { recursive: true, force: true }));
  const postgres = onPostgres ? await startPostgres({ log: console.error }) : undefined;
  if (postgres) endings.push(postgres.stop);
  const [secret, config, tokens] = [newToken(), join(dataDir, "config.yaml"), new Map<string, string>()];
  const store = await openStore({ dataDir, databaseUrl: postgres?.url }, deriveKeys(secret), pino({ level: "silent" }));
  endings.push(() => closeStore(store));
  const account = (name: string): Promise<Person> =>
    transaction(store, async (tx) => {
      const user = await insertUser(tx, { name, email: `${name}@bench.example`, groups: [] });
      const expiresAt = new Date(Date.now() + 86_400_000);
      tokens.set(name, await insertToken(tx, { userId: user.id, name, expiresAt, handovers: [] }));
      return user;
    });
  for (const name of ["admin", "member", "newcomer"]) await account(name);
  await writeHistory(store, count, { developer: await account("developer"), approver: await account("approver") });

  // No list asks a cluster, so none is started. Without this one, the server would take the developer's own.
  const kubeconfig = join(dataDir, "kubeconfig");
  await writeKubeconfig(kubeconfig, { server: `https://${LOOPBACK}:${await freePort()}`, ca: "", token: "none" });
  await writeFile(config, JSON.stringify({ clusters: [{ name: "sandbox", kubeconfig }], grants }));
  const { url, ready, stop } = await startServer("start", {
    COUNTERSIGN_DATA_DIR: dataDir,
    COUNTERSIGN_CONFIG: config,
    COUNTERSIGN_SECRET: secret,
    DATABASE_URL: postgres?.url ?? "",
  });
  endings.push(stop);
  await ready();
  return { url, store, tokens };
}

async function ask({ url, tokens }: Installation, all: Question[]): Promise<void> {
  for (const [account, path, items] of all) {
    const answer = await fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${tokens.get(account)}` } });
    assert.equal((await answer.json()).items?.length, items, `${path}, asked by ${account}`);
  }
}

async function scrape({ url, tokens }: Installation): Promise<void> {
  const headers = { authorization: `Bearer ${tokens.get("admin")}` };
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  assert.ok(text.includes(`countersign_changes{status="pending"} ${pending}\n`));
}

async function poll({ store }: Installation): Promise<void> {
  const [now, later] = [new Date(), new Date("2101-01-01")];
  const found = [
    await claimable(store, now),
    await dueForCheck(store, "healthCheckAt", now),
    await overdue(store, later),
  ];
  assert.deepEqual(
    found.map(({ length }) => length),
    [0, 0, pending],
  );
}

const works: [title: string, work: (installation: Installation) => Promise<void>, target?: number][] = [
  ...Object.entries(questions).map(([name, all]): (typeof works)[number] => [
    `${name}, ${all.length} requests`,
    (one) => ask(one, all),
    1.5,
  ]),
  ["`/metrics`", scrape],
  ["The worker's poll", poll],
];

async function measureOn(database: "SQLite" | "PostgreSQL"): Promise<Row[]> {
  const [rows, endings]: [Row[], Ending[]] = [[], []];
  try {
    const small = await install(10_000, database === "PostgreSQL", endings);
    const large = await install(100_000, database === "PostgreSQL", endings);
    for (const [title, work, target] of works) {
      const side = (installation: Installation) => () => async (): Promise<number> => {
        const started = performance.now();
        for (let i = 0; i < repeats; i += 1) await work(installation);
        return (performance.now() - started) / 1000 / repeats;
      };
      const sides = { ours: side(large), theirs: side(small) };
      rows.push(await compare(`${title}, with 100,000 changes on ${database}`, "10,000 changes", sides, target));
    }
    return rows;
  } finally {
    for (const end of endings.toReversed()) await end();
  }
}

export async function measure(): Promise<Row[]> {
  return [...(await measureOn("SQLite")), ...(await measureOn("PostgreSQL"))];
}
