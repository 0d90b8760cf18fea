import { resolve } from "node:path";
import { expect, test } from "vitest";
import { readSettings } from "./settings";

test("an empty variable counts as unset", () => {
  expect(readSettings({ PORT: "", COUNTERSIGN_SECRET: "", COUNTERSIGN_CONFIG: "", DATABASE_URL: "" })).toEqual({
    port: 3000,
    url: "http://localhost:3000",
    dataDir: resolve(".data/server"),
    configSettleMs: 10_000,
    demo: false,
  });
});

test("the public address follows the port unless it is set", () => {
  expect(readSettings({ PORT: "8080" }).url).toBe("http://localhost:8080");
  expect(readSettings({ COUNTERSIGN_URL: "https://Changes.example:443/" }).url).toBe("https://changes.example");
});

test("an unknown log level is refused by name", () => {
  expect(() => readSettings({ COUNTERSIGN_LOG_LEVEL: "warning" })).toThrow("COUNTERSIGN_LOG_LEVEL must be debug");
});

test("only 1 turns the demo on", () => {
  expect(["1", "0", "false"].map((COUNTERSIGN_DEMO) => readSettings({ COUNTERSIGN_DEMO }).demo)).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ...["http", "0", "65536", "80.5"].map((port) => ["PORT", port, "must be a port number"]),
  ["COUNTERSIGN_URL", "changes.example", "must be an http or https address"],
  ["COUNTERSIGN_URL", "https://tools.example/countersign", "must have no path"],
  ...["10s", "-1", " "].map((wait) => ["COUNTERSIGN_CONFIG_SETTLE_SECONDS", wait, "must be a whole number"]),
  ["COUNTERSIGN_SECRET", "short", "must have at least 32 characters"],
])("refuses %s=%s", (name, value, why) => {
  expect(() => readSettings({ [name]: value })).toThrow(`${name} ${why}`);
});

test("PostgreSQL needs a key that the replicas share", () => {
  const DATABASE_URL = "postgres://countersign:hunter2@db.example/countersign?sslmode=verify-full";
  expect(() => readSettings({ DATABASE_URL })).toThrow("COUNTERSIGN_SECRET is required with DATABASE_URL");
  expect(readSettings({ DATABASE_URL, COUNTERSIGN_SECRET: "k".repeat(32) }).databaseUrl).toBe(DATABASE_URL);
});

test.each(["mysql://u:hunter2@db/x", "host=db password=hunter2", "postgresql://u:hunter2/@db/x"])(
  "refuses DATABASE_URL=%s without repeating it",
  (DATABASE_URL) => {
    expect(() => readSettings({ DATABASE_URL })).toThrow(/^DATABASE_URL must look like(?!.*hunter2)/);
  },
);
