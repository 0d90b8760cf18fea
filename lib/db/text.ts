import type { PrismaLibSql } from "@prisma/adapter-libsql";

export type Adapter = Awaited<ReturnType<PrismaLibSql["connect"]>>;
type Queryable = Pick<Adapter, "queryRaw" | "executeRaw">;
type Query = Parameters<Queryable["queryRaw"]>[0];

/** PostgreSQL refuses U+0000 and SQLite cuts text off at it. Neither can hold half a surrogate pair. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}

function convertArguments<Target extends Queryable>(target: Target): Target {
  const [queryRaw, executeRaw] = [target.queryRaw.bind(target), target.executeRaw.bind(target)];
  const convert = (query: Query): Query => ({
    ...query,
    args: query.args.map((value) => (typeof value === "string" ? storable(value) : value)),
  });
  return Object.assign(target, {
    queryRaw: (query: Query) => queryRaw(convert(query)),
    executeRaw: (query: Query) => executeRaw(convert(query)),
  });
}

/** What people type is refused earlier. This is for the rest: a filter, a cluster's message, a provider's claim. */
export function withStorableText<Connected extends Adapter>(adapter: Connected): Connected {
  const start = adapter.startTransaction.bind(adapter);
  adapter.startTransaction = async (level) => convertArguments(await start(level));
  return convertArguments(adapter);
}
