import { startWorker } from "@/lib/execution/worker";
import type { App, Caller } from "@/lib/services/app";
import { approveChange } from "@/lib/services/changes/approve";
import { commentOnChange, rejectChange } from "@/lib/services/changes/control";
import { getChange, listChanges } from "@/lib/services/changes/read";
import { submitChange } from "@/lib/services/changes/submit";
import { checkStackDrift } from "@/lib/services/stacks/describe";
import type { ChangeView } from "@/lib/wire/changes";
import { waitFor } from "@/sandbox/wait";
import { demoCaller } from "./accounts";
import { staging } from "./config";
import { driftGiftCards, giftCards, giftCardsId } from "./gift-cards";
import { loyalty } from "./loyalty";
import { ruleRequests } from "./rules";

type Cast = Record<"developer" | "approver" | "admin" | "guest", Caller>;

async function tellStory(
  { developer, approver, admin, guest }: Cast,
  kubeconfig: string,
  hasStaging: boolean,
): Promise<void> {
  const request = (who: Caller, intent: object, reason: string, run = "auto"): Promise<ChangeView> =>
    submitChange(who, { intent: { cluster: "sandbox", ...intent }, reason, run });
  const scale = (name: string, replicas: number, namespace = "shop"): object => ({
    type: "scale",
    namespace,
    kind: "Deployment",
    name,
    replicas,
  });
  const approve = ({ id, plan }: ChangeView, comment?: string): Promise<ChangeView> =>
    approveChange(plan.needsAdmin ? admin : approver, { id, digest: plan.digest, comment });
  async function approveAndWait(change: ChangeView, comment?: string): Promise<void> {
    await approve(change, comment);
    await waitFor(
      `"${change.title}" to run`,
      async () => !["approved", "running"].includes((await getChange(approver, { id: change.id })).status),
    );
  }

  for (const { intent, reason } of ruleRequests) await approveAndWait(await request(developer, intent, reason));

  if (hasStaging) {
    const inStaging = { cluster: staging.name, replicas: 1, host: "loyalty.staging.shop.example" };
    const inProduction = { cluster: "sandbox", replicas: 4, host: "loyalty.shop.example" };
    for (const [{ cluster, ...own }, version, reason] of [
      [inStaging, "2.3.0", "First release of loyalty points."],
      [inProduction, "2.3.0", "Loyalty points go live."],
      [inStaging, "2.4.0", "Points can be spent at the checkout."],
    ] as const) {
      const files = loyalty({ ...own, version });
      await approveAndWait(
        await request(developer, { type: "stack-apply", cluster, namespace: "shop", stack: "loyalty", files }, reason),
      );
    }
  }

  const apply = (release: 1 | 2 | 3): object => ({ type: "stack-apply", ...giftCardsId, files: giftCards(release) });
  await approveAndWait(await request(developer, apply(1), "First release of gift cards."));
  await approveAndWait(await request(developer, apply(2), "A second replica, and reminders before a card expires."));
  await driftGiftCards(kubeconfig);
  await checkStackDrift(developer, giftCardsId);

  const outdated = await request(guest, scale("catalog", 4), "Search is slow in the evenings.");
  await approveAndWait(
    await request(developer, scale("catalog", 3), "The new product feed doubled the catalog's load."),
    "The nodes have room for it.",
  );
  await approveAndWait(outdated);

  const risky = await request(developer, scale("recommendations", 0), "Saving capacity while we rework the model.");
  await rejectChange(approver, {
    id: risky.id,
    comment: "The frontend still calls it on every page. Remove those calls first.",
  });

  await approve(
    await request(
      developer,
      { type: "cordon", name: "node-3" },
      "Kernel update in tonight's maintenance window.",
      "manual",
    ),
  );

  const restart = { type: "restart", namespace: "payments", kind: "Deployment", name: "ledger" };
  await request(developer, restart, "It has to pick up the rotated database password.");

  const { id } = await request(
    guest,
    scale("frontend", 12),
    "The newsletter goes out at noon, and last time traffic tripled.",
  );
  await commentOnChange(developer, { id, comment: "Look at the autoscaler warning before approving this." });

  if (hasStaging) {
    const image = "registry.example.com/shop/checkout:2.5.0";
    const update = {
      type: "set-image",
      namespace: "shop",
      kind: "Deployment",
      name: "checkout",
      container: "checkout",
      image,
    };
    const stages = [
      { name: "staging", intents: [{ ...update, cluster: staging.name }], soak: "2m" },
      { name: "production", intents: [{ ...update, cluster: "sandbox" }] },
    ];
    await submitChange(developer, {
      intent: { type: "sequence", stages },
      reason: "Checkout 2.5 retries a payment that timed out.",
      onFailure: "revert",
    });
  }

  await request(
    developer,
    { ...apply(3), takeOver: true },
    "Release 1.6 sends its own reminders, so the CronJob goes. It migrates the database first, and rotates the signing key.",
  );
}

/** A few changes in different states, made through the same services as any other. Only into an empty inbox. */
export async function seedChanges(app: App, kubeconfig: string, hasStaging: boolean): Promise<void> {
  if ((await listChanges(await demoCaller(app, "admin"), { limit: 1 })).items.length > 0) return;
  const worker = startWorker(app);
  try {
    await tellStory(
      {
        developer: await demoCaller(app, "developer"),
        approver: await demoCaller(app, "approver"),
        admin: await demoCaller(app, "admin"),
        guest: await demoCaller(app, "guest"),
      },
      kubeconfig,
      hasStaging,
    );
  } finally {
    await worker.stop();
  }
}
