import { expect } from "@playwright/test";
import type { WhenToRun } from "@/lib/intents/submission";
import type { ChangeView } from "@/lib/wire/changes";
import type { Account, Demo } from "./demo";

/** Countersign's HTTP API, for arranging what a test is not about. */
export function apiOf(demo: Demo) {
  async function send(account: Account, path: string, body?: object): Promise<ChangeView> {
    const response = await fetch(`${demo.url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${demo.accounts[account].token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    expect(response.ok, answer.detail).toBe(true);
    return answer;
  }
  const post = (account: Account, path: string, body: object) => send(account, path, body);

  return {
    post,
    change: (id: string) => send("approver", `/changes/${id}`),
    submit: (
      intent: object,
      rest: { reason?: string; run?: WhenToRun; supersede?: boolean; onFailure?: "revert" } = {},
    ) =>
      post("developer", "/changes", {
        intent: { cluster: demo.cluster, ...intent },
        reason: "More traffic is expected.",
        ...rest,
      }),
    approve: ({ id, plan }: ChangeView) => post("approver", `/changes/${id}/approve`, { digest: plan.digest }),
  };
}
