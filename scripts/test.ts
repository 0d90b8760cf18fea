import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { buildIfChanged } from "@/cli/build";
import { whyNoRealNode } from "@/sandbox/real-node/real-node";
import { ensureChromium } from "./chromium";

type Counts = { passed: number; failed: number; skipped: number };

// Both collectors trade memory for time: the control planes' and Node's.
process.env.GOGC ??= "400";
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --max-semi-space-size=64`;

const isAll = process.argv.includes("--all");
const mainJob = "e2e/story.spec.ts";

const reports = mkdtempSync(join(tmpdir(), "countersign-reports-"));
const total: Counts = { passed: 0, failed: 0, skipped: 0 };
/** Printed again at the end, since later stages bury a failed one's output. */
const failures: { title: string; tail: string }[] = [];

async function run(title: string, args: string[], env: Record<string, string> = {}): Promise<boolean> {
  console.log(`\n== ${title}`);
  const started = Date.now();
  const child = spawn("npx", args, { stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...env } });
  const stage = { title, tail: "" };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      process.stdout.write(text);
      stage.tail = (stage.tail + text).slice(-6000);
    });
  }
  const [status] = await once(child, "exit");
  if (status !== 0) failures.push(stage);
  console.log(`== ${title}: ${status === 0 ? "passed" : "FAILED"} in ${Math.round((Date.now() - started) / 1000)} s`);
  return status === 0;
}

async function check(title: string, ...args: string[]): Promise<void> {
  if (!(await run(title, args))) total.failed += 1;
}

/** A runner that fails with no failed test, as when a file does not load, still counts as one failure. */
function count<Report>(succeeded: boolean, file: string, read: (report: Report) => Counts): void {
  const counts = existsSync(file) ? read(JSON.parse(readFileSync(file, "utf8"))) : { passed: 0, failed: 1, skipped: 0 };
  total.passed += counts.passed;
  total.skipped += counts.skipped;
  total.failed += Math.max(counts.failed, succeeded ? 0 : 1);
}

// Each of these keeps only one core busy, so they run beside the installation and the build.
const linting = [
  check("Format", "prettier", "--check", "--log-level", "warn", "."),
  check("Lint", "eslint", "--max-warnings", "0", "."),
  check("Dead code", "knip", "--no-progress"),
];
const browser = ensureChromium();
await buildIfChanged();
await Promise.all(linting);
const typing = check("Types", "tsc");

// It mostly waits, for a lease or a restart.
const chaos = isAll ? run("Chaos", ["npm", "run", "chaos", "--", "--changes", "16"]) : undefined;

const vitestReport = join(reports, "vitest.json");
count<Record<"numPassedTests" | "numFailedTests" | "numPendingTests", number>>(
  await run(isAll ? "Unit, cluster and real-node tests" : "Unit tests", [
    "vitest",
    "run",
    ...(isAll ? [] : ["--project=unit"]),
    "--reporter=default",
    "--reporter=json",
    `--outputFile.json=${vitestReport}`,
  ]),
  vitestReport,
  (report) => ({ passed: report.numPassedTests, failed: report.numFailedTests, skipped: report.numPendingTests }),
);

const [survivedChaos] = await Promise.all([chaos, typing]);
if (chaos) total[survivedChaos ? "passed" : "failed"] += 1;

const playwrightReport = join(reports, "playwright.json");
count<{ stats: Record<"expected" | "unexpected" | "flaky" | "skipped", number> }>(
  await run("Browser tests", ["playwright", "test", ...(isAll ? [] : [mainJob]), "--reporter=list,json"], {
    COUNTERSIGN_CHROMIUM: browser,
    PLAYWRIGHT_JSON_OUTPUT_NAME: playwrightReport,
  }),
  playwrightReport,
  ({ stats }) => ({ passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped }),
);

const noRealNode = isAll ? whyNoRealNode() : undefined;
if (noRealNode) total.skipped += 1;
// Each spends much of its time on one core, installing or packing.
const shipped = isAll ? [...(noRealNode ? [] : ["Image"]), "Package"] : [];
for (const passed of await Promise.all(shipped.map((what) => run(what, ["npm", "run", `check:${what.toLowerCase()}`]))))
  total[passed ? "passed" : "failed"] += 1;

rmSync(reports, { recursive: true });
for (const { title, tail } of failures)
  console.log(`\n== ${title} FAILED. The end of its output:\n${stripVTControlCharacters(tail)}`);
if (!isAll) console.log("\nThis was the quick run. `npm test -- --all` runs every test.");
if (noRealNode) console.log(`\nThe real-node tests and the check of the image were skipped. ${noRealNode}`);
if (total.skipped > 0) console.log(`\nSkipped: ${total.skipped}`);
// A process that a stage left behind would hold its pipes, and so this one, open.
process.stdout.write(`\n${total.passed} passed, ${total.failed} failed\n`, () =>
  process.exit(total.failed > 0 ? 1 : 0),
);
