import { CircleCheck, CircleDashed, CircleOff, TriangleAlert } from "lucide-react";
import type { Look } from "@/components/ui/badge";
import type { MutationsView } from "@/lib/wire/mutations";

type WebhookState = Look & { meaning: string };

const turnOn = "To turn it on, set mutations.webhook.enabled in the configuration file.";
const unanswered = "The API server calls it and gets no answer, so it refuses those writes or leaves them unmutated.";

export function webhookState({ enabled, ready, registered, isOpen, upToDate }: MutationsView["webhook"]): WebhookState {
  const alarm = { tone: registered ? "bad" : "warn", icon: TriangleAlert } as const;
  if (!enabled && registered) {
    return { ...alarm, label: "Off, but registered", meaning: `${unanswered} Unregister it, or turn it on again.` };
  }
  if (!enabled) {
    return {
      label: "Off",
      tone: "neutral",
      icon: CircleOff,
      meaning: `Rules apply only to stacks and edits made through Countersign. ${turnOn}`,
    };
  }
  if (!ready) {
    const meaning = registered ? unanswered : "It cannot answer yet. Register it once it is ready.";
    return { ...alarm, label: "Not ready", meaning };
  }
  if (!registered) {
    const meaning = "It is ready, but the API server does not call it until it is registered.";
    return { label: "Not registered", tone: "neutral", icon: CircleDashed, meaning };
  }
  if (isOpen) {
    const meaning =
      "Its registration lacks the secret, so whoever reaches it can read what the rules write. Register it again.";
    return { ...alarm, label: "Open to anyone", meaning };
  }
  if (!upToDate) {
    const meaning = "The rules' kinds, the address or the certificate changed since it was registered.";
    return { label: "Out of date", tone: "warn", icon: TriangleAlert, meaning };
  }
  const meaning = "The API server calls it for every kind that a rule matches.";
  return { label: "Active", tone: "good", icon: CircleCheck, meaning };
}
