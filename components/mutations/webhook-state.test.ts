import { expect, test } from "vitest";
import { webhookState } from "./webhook-state";

test.each([
  [{ enabled: false, ready: false, registered: false, upToDate: false }, "Off", "neutral"],
  [{ enabled: false, ready: false, registered: true, upToDate: false }, "Off, but registered", "bad"],
  [{ enabled: true, ready: false, registered: false, upToDate: false }, "Not ready", "warn"],
  [{ enabled: true, ready: false, registered: true, upToDate: true }, "Not ready", "bad"],
  [{ enabled: true, ready: true, registered: false, upToDate: false }, "Not registered", "neutral"],
  [{ enabled: true, ready: true, registered: true, upToDate: false }, "Out of date", "warn"],
  [{ enabled: true, ready: true, registered: true, isOpen: true, upToDate: false }, "Open to anyone", "bad"],
  [{ enabled: true, ready: true, registered: true, upToDate: true }, "Active", "good"],
])("%j is %s", (webhook, label, tone) => {
  expect(webhookState(webhook)).toMatchObject({ label, tone });
});
