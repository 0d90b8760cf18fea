// Plain JavaScript, because scripts/launch.js needs it before TypeScript can run.

export const providers = ["sqlite", "postgresql"];

/** The hand-written schema is SQLite's. PostgreSQL's differs in its provider, and in where its client goes. */
export function schemaFor(provider, schema) {
  if (provider === "sqlite") return schema;
  return schema.replace('provider = "sqlite"', 'provider = "postgresql"').replace("../lib/db/generated", "postgresql");
}
