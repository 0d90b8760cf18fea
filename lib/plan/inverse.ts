import { takesBase, type Intent, type IntentOf } from "@/lib/intents/intent";
import { stackIdOf } from "@/lib/intents/stack";
import { numberAt, textAt, type JsonObject } from "@/lib/kube/json";
import { describeTarget, isKind } from "@/lib/kube/target";
import { printDocument } from "@/lib/manifests/print";
import { containerIn, editBack, setConfigBack, setResourcesBack } from "./inverse-fields";
import type { Step } from "./plan";

/** A finished change. Its values are in clear, and so are those of its inverse. */
export type Done = {
  intent: Intent;
  /** The steps that were written, or may have been. */
  written: Step[];
  /** For a stack: the revision that stood before the change. Absent if there was no stack. */
  earlierRevision?: number;
  /** The first written step's object as it is now. */
  live?: JsonObject;
};

/** `note` says what the inverse does not put back. */
export type Inverse = { intent: Intent; note?: string } | { why: string };

const podsStay = "Pods that were evicted do not move back.";

function stackBack(intent: IntentOf<"stack-apply" | "stack-delete">, { written, earlierRevision }: Done): Inverse {
  const id = stackIdOf(intent);
  const apply = intent.type === "stack-apply" ? intent : undefined;
  if (apply?.restore)
    return { why: "A restore undoes edits that were made outside the stack. No revision holds them." };
  if (earlierRevision !== undefined) {
    const notes = [
      written.some(({ effect }) => effect === "delete" || effect === "replace") &&
        "Deleted objects are made again, without the data that they held.",
      apply?.source && "Git is not changed, so revert the commit there too.",
    ];
    const options = { ...(apply?.takeOver && { takeOver: true }), ...(apply?.replace && { replace: true }) };
    return {
      intent: { type: "stack-apply", ...id, revision: { number: earlierRevision }, ...options },
      note: notes.filter(Boolean).join(" ") || undefined,
    };
  }
  if (!apply) return { why: "No apply of this stack ever ran to its end, so it has no revision to go back to." };
  const adopted = written.find((step) => step.adopted);
  if (!adopted)
    return { intent: { type: "stack-delete", ...id }, note: "There was no such stack before, so it is deleted." };
  return {
    why: `The stack has no earlier revision, and deleting it would delete ${describeTarget(adopted.target)}, which was there before. Edit the stack instead.`,
  };
}

export function inverseOf(done: Done): Inverse {
  const { written, live } = done;
  // What its author saw is no base for the way back.
  const intent = takesBase(done.intent) ? { ...done.intent, base: undefined } : done.intent;
  const { cluster } = intent;
  const [step] = written;
  if (!step) return { why: "Nothing was written." };
  const { name } = step.target;
  switch (intent.type) {
    case "scale":
      return { intent: { ...intent, replicas: numberAt(step.before, "spec", "replicas") ?? 0 } };
    case "set-image": {
      const image = textAt(containerIn(step.before, intent.container), "image");
      return { intent: image ? { ...intent, image } : editBack(cluster, step, live) };
    }
    case "set-resources":
      return { intent: setResourcesBack(intent, step) };
    case "set-config":
      return setConfigBack(intent, done);
    case "edit":
    case "rollback":
      return { intent: editBack(cluster, step, live) };
    case "suspend":
      return { intent: { ...intent, type: "resume" }, note: "A run that was missed meanwhile may start at once." };
    case "resume":
      return { intent: { ...intent, type: "suspend" }, note: "Jobs that have started keep running." };
    case "cordon":
      return { intent: { ...intent, type: "uncordon" } };
    case "uncordon":
      return { intent: { ...intent, type: "cordon" }, note: "Pods that were placed on the node meanwhile stay there." };
    case "drain":
      return written.some(({ target }) => isKind(target, "", "Node"))
        ? {
            intent: { type: "uncordon", cluster, name: intent.name },
            note: `The node takes new Pods again. ${podsStay}`,
          }
        : { why: `The node was cordoned already. ${podsStay}` };
    case "restart":
      return { why: "A restart replaces Pods and changes no setting. The old Pods cannot be brought back." };
    case "delete-pod":
      return {
        why: "A Pod that was evicted or deleted cannot be brought back. Its controller, if any, starts another.",
      };
    case "run-now":
      return { why: "What a Job has done cannot be undone. To stop one that is still running, delete it." };
    case "delete":
      return {
        why: "A deleted object cannot be brought back with its identity and data. Apply its manifest to make a new one.",
      };
    case "stack-apply":
    case "stack-delete":
      return stackBack(intent, done);
    case "mutation-rule-apply":
    case "mutation-rule-delete":
      return {
        intent: step.before
          ? { type: "mutation-rule-apply", cluster, rule: printDocument(step.before) }
          : { type: "mutation-rule-delete", cluster, name },
        note: "Objects that were written meanwhile stay as they are.",
      };
    case "mutation-webhook":
      return step.effect === "update"
        ? { why: "The webhook was registered already. Its settings come from the configuration file." }
        : { intent: { ...intent, registered: !intent.registered } };
    case "mutation-install":
      return { why: "Removing the CRD would delete every mutation rule. If that is wanted, request its deletion." };
  }
}
