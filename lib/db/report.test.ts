import { expect, onTestFinished, test, vi } from "vitest";
import { newStore } from "@/testing/store";
import { DatabaseOutage } from "./errors";
import { reportError } from "./report";

test("logs an outage every 30 seconds, however many meet it, and any other error each time", async () => {
  const { store, logged } = await newStore();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  for (let seconds = 0; seconds < 45; seconds += 1) {
    reportError(store, new DatabaseOutage("It is down."), "A poll failed");
    vi.advanceTimersByTime(1000);
  }
  for (const id of [1, 2]) reportError(store, new Error("A bug"), "A poll failed", { id });
  const outage = { why: "It is down." };
  expect(logged).toMatchObject([outage, outage, { id: 1, err: { message: "A bug" } }, { id: 2 }]);
});
