import { Check, Copy } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { DialogButtons } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/inputs";

/** The last view of a dialog that made a secret. */
export function ShownOnce({ label, value }: { label: string; value: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(value);
      setCopied(true);
    } catch {
      // A page served over plain HTTP has no clipboard. Selecting the text leaves one key to press.
      input.current?.select();
    }
  }

  return (
    <div className="space-y-3">
      <Field label={label} hint="Copy it now. It is not shown again.">
        {(control) => (
          <div className="flex items-center gap-2">
            <Input
              {...control}
              ref={input}
              readOnly
              autoFocus
              value={value}
              onFocus={(event) => event.target.select()}
              className="font-mono"
            />
            <Button onClick={copy}>
              {copied ? <Check className="text-good" /> : <Copy />}
              {copied ? "Copied" : "Copy"}
            </Button>
          </div>
        )}
      </Field>
      <DialogButtons dismiss="Done" />
    </div>
  );
}
