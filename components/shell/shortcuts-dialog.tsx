import type { ReactNode } from "react";
import { Dialog } from "@/components/ui/dialog";
import { Kbd } from "@/components/ui/kbd";
import { destinations } from "./destinations";

const shortcuts: [what: string, keys: string[]][] = [
  ["New request", ["c"]],
  ...destinations.map(({ label, key }): [string, string[]] => [`Go to ${label}`, ["g", key]]),
  ["Search or filter", ["/"]],
  ["Next or previous change in the inbox", ["j", "k"]],
  ["Move to the Approve button", ["a"]],
  ["Reject, with a comment", ["r"]],
  ["Send the form that you are writing in", ["Ctrl", "Enter"]],
  ["Show this list", ["?"]],
];

export function ShortcutsDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" lead="No single key approves or runs a change." onClose={onClose}>
      <dl className="divide-y">
        {shortcuts.map(([what, keys]) => (
          <div key={what} className="flex items-center justify-between py-1.5">
            <dt>{what}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <Kbd key={key}>{key}</Kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
