import { transaction, type Store } from "@/lib/db/store";
import type { Person } from "@/lib/workflow/person";

type Row = Record<string, string | number | boolean | Date | null>;
type People = Record<"developer" | "approver", Person>;

const services = ["cart", "checkout", "payment", "frontend", "catalog", "shipping", "email", "currency", "search"];
const reasons = ["Traffic is rising", "Release the fix", "Lower the cost", "Rotate keys", "Follow the incident"];
const terms = { requirements: [{ rule: "default", approvals: 1 }], requestExpiry: "3d", approvalExpiry: "1d" };

/** These are the same at any size, as a team's open work is. */
export const pending = 30;
export const quiet = 10;

export const timeOf = (number: number): Date => new Date(Date.UTC(2020, 0) + number * 1_800_000);
export const ticketOf = (number: number): string => `OPS-${1_000_000 + number}`;
export const idOf = (number: number): string => number.toString(16).padStart(16, "0");

function literal(value: Row[string]): string {
  if (value instanceof Date) return `'${value.toISOString().replace("Z", "+00:00")}'`;
  return typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);
}

function rowsOf(number: number, count: number, { developer, approver }: People): Record<string, Row[]> {
  const [changeId, at, cluster] = [idOf(number), timeOf(number), "sandbox"];
  const namespace = number <= quiet ? "quiet" : `team-${number % 20}`;
  const status = number > count - pending ? "pending" : number % 97 === 0 ? "failed" : "succeeded";
  const title = `Scale Deployment ${namespace}/${services[number % services.length]} from 2 to 3`;
  const reason = `${reasons[number % reasons.length]}, ${ticketOf(number)}`;
  const searchText = [title, reason, developer.name, developer.email].join("\n").toLowerCase();
  const events: [string, Person | undefined][] = [
    ["change.requested", developer],
    ["change.approved", approver],
    [`change.${status}`, undefined],
  ];
  return {
    Change: [
      {
        number,
        id: changeId,
        type: "scale",
        title,
        cluster,
        status,
        reason,
        searchText,
        risk: "low",
        digest: "a".repeat(64),
        needsAdmin: false,
        terms: JSON.stringify(terms),
        run: "auto",
        requesterId: developer.id,
        expiresAt: new Date("2100-01-01"),
        createdAt: at,
        updatedAt: at,
      },
    ],
    ChangePlace: [{ changeNumber: number, cluster, namespace }],
    ChangeTarget: [{ changeId, cluster, key: `apps/Deployment/${namespace}/${services[number % services.length]}` }],
    AuditEntry: events.slice(0, status === "pending" ? 1 : 3).map(([action, actor], i) => ({
      seq: number * 3 + i,
      at,
      action,
      changeId,
      details: "{}",
      hash: "0".repeat(64),
      actorId: actor?.id ?? null,
      actorName: actor?.name ?? null,
      actorEmail: actor?.email ?? null,
    })),
  };
}

/** Writes the rows that lists read, in bulk, since one request at a time would take hours. The trail is not signed. */
export async function writeHistory(store: Store, count: number, people: People): Promise<void> {
  for (let first = 1; first <= count; first += 1000) {
    const changes = Array.from({ length: 1000 }, (_, i) => rowsOf(first + i, count, people));
    await transaction(store, async ({ client }) => {
      for (const table of Object.keys(changes[0] ?? {})) {
        const rows = changes.flatMap((ofChange) => ofChange[table] ?? []);
        const columns = Object.keys(rows[0] ?? {}).map((name) => `"${name}"`);
        const values = rows.map((row) => `(${Object.values(row).map(literal).join()})`);
        await client.$executeRawUnsafe(`INSERT INTO "${table}" (${columns.join()}) VALUES ${values.join()}`);
      }
    });
  }
  // PostgreSQL does this by itself as a history grows. SQLite has no statistics, here or in use.
  if (store.database.provider === "postgresql") await store.client.$executeRawUnsafe("VACUUM ANALYZE");
}
