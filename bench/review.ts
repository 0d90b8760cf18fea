import { expect, type BrowserContext } from "@playwright/test";
import { ReviewPage } from "@/e2e/pages/review";
import { printManifests } from "@/lib/manifests/print";
import type { ChangeProgress, ChangeView } from "@/lib/wire/changes";
import { waitFor } from "@/sandbox/wait";
import { inBrowser } from "./browser";
import { compare, rounds, type Row, type Work } from "./measure";
import { benchObjects } from "./objects";
import { startRig, type Rig } from "./rig";

const longestTaskSeconds = 0.2;

/** A change that updates each object of a stack. */
async function pendingUpdate({ api, kubectl }: Rig, count: number): Promise<ChangeView> {
  const namespace = `review-${count}`;
  await kubectl(["create", "namespace", namespace]);
  const submit = (version: number): Promise<ChangeView> => {
    const manifests = printManifests(benchObjects(500, version).slice(0, count));
    const intent = { type: "stack-apply", cluster: "sandbox", namespace, stack: "bench", manifests };
    return api("developer", "/changes", { intent, reason: "Benchmark" });
  };
  const { id, plan } = await submit(1);
  await api("approver", `/changes/${id}/approve`, { digest: plan.digest });
  const isHealthy = async (): Promise<boolean> =>
    (await api<ChangeProgress>("approver", `/changes/${id}/progress`)).health === "healthy";
  await waitFor("the stack to be healthy", isHealthy, 300_000);
  return submit(2);
}

/** Runs in the page, so that no round trip to the browser is timed. Answers with the milliseconds since navigation. */
function timeIfUsable(): number | false {
  const buttons = [...document.querySelectorAll("[aria-label=Decision] button:not([aria-disabled])")];
  const usable = buttons.some(({ textContent }) => textContent === "Approve") && document.querySelector("ins");
  return usable ? performance.now() : false;
}

function visit(context: BrowserContext, change: ChangeView, longestTasks: number[] = []): Work {
  return async () => {
    const page = await context.newPage();
    await page.addInitScript(`
      window.longestTask = 0;
      new PerformanceObserver((tasks) => {
        longestTask = Math.max(longestTask, ...tasks.getEntries().map(({ duration }) => duration));
      }).observe({ type: "longtask" });`);
    await page.goto(`/changes/${change.id}`, { waitUntil: "commit" });
    const milliseconds = Number(await (await page.waitForFunction(timeIfUsable)).jsonValue());

    const { steps } = change.plan;
    const { name, kind, namespace } = steps.at(-1)?.target ?? {};
    const last = `${kind} ${namespace}/${name}`;
    await expect(page.locator("[aria-label='Risk and steps']")).toContainText(`${steps.length} to update`);
    const objects = page.locator("[aria-label=Objects]");
    if (await objects.locator("input").count()) await objects.locator("input").fill(last);
    await objects.locator(`[title="${last}"]`).click();
    await expect(page.locator(`[aria-label="${last}"] ins`).first()).toBeInViewport();
    longestTasks.push((await page.evaluate<number>("longestTask")) / 1000);
    // A search by role is a long task of Playwright's own, so it comes after the reading.
    await new ReviewPage(page).button("Approve").click({ trial: true });
    await page.close();
    return milliseconds / 1000;
  };
}

async function measureAll(rig: Rig): Promise<Row[]> {
  const [large, small] = [await pendingUpdate(rig, 500), await pendingUpdate(rig, 5)];
  return inBrowser(rig, async (context) => {
    const tasks: number[] = [];
    const sides = { ours: () => visit(context, large, tasks), theirs: () => visit(context, small) };
    const usable = await compare("Review screen of 500 objects, until usable", "5 objects", sides, 2);
    const longest = Math.max(...tasks.slice(-rounds));
    return [
      usable,
      {
        title: "Its longest main-thread task",
        peer: "The limit",
        ours: longest,
        theirs: longestTaskSeconds,
        target: 1,
      },
    ];
  });
}

export async function measure(): Promise<Row[]> {
  const rig = await startRig();
  return measureAll(rig).finally(rig.stop);
}
