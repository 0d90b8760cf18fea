import { startWorker } from "@/lib/execution/worker";
import { startNotifier } from "@/lib/notifications/notifier";
import { messageOf } from "@/lib/runtime/errors";
import { readSettings } from "@/lib/runtime/settings";
import { offerFirstAdmin } from "./accounts/join";
import { openApp, type App } from "./app";
import { startTracker } from "./tracking/tracker";

// Next.js gives its start-up hook and each route their own copy of this module. This is the one shared place.
const shared: typeof globalThis & { countersign?: Promise<App> } = globalThis;

export function currentApp(): Promise<App> {
  return (shared.countersign ??= openApp(readSettings()));
}

const shutdownMs = 20_000;

async function start(): Promise<void> {
  const app = await currentApp();
  const { log } = app.store;
  if (app.clusters.names().length === 0)
    log.warn("There is no cluster. Set KUBECONFIG, or list clusters in COUNTERSIGN_CONFIG.");
  const link = await offerFirstAdmin(app);
  if (link)
    console.log(`\nThere are no users yet. Create the first admin with this link, which works once:\n${link}\n`);

  await app.webhook.start();
  const worker = startWorker(app);
  const tracker = startTracker(app);
  const notifier = startNotifier(app);
  async function stop(): Promise<void> {
    // Whatever is still under way by then is in the journal, and the next start resumes it.
    setTimeout(() => process.exit(0), shutdownMs).unref();
    await Promise.all([worker.stop(), tracker.stop(), notifier.stop()]);
    await app.close();
    process.exit(0);
  }
  let stopping: Promise<void> | undefined;
  // "disconnect" comes when the command that started this process is killed.
  for (const event of ["SIGTERM", "SIGINT", "disconnect"]) process.on(event, () => (stopping ??= stop()));
}

export async function startServer(): Promise<void> {
  try {
    await start();
  } catch (error) {
    console.error(`Countersign cannot start.\n${messageOf(error)}`);
    process.exit(1);
  }
}
