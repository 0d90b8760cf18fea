import { z } from "zod";
import type { Me } from "@/lib/wire/accounts";
import type { ClusterView, NamespaceView } from "@/lib/wire/clusters";
import type { MutationResult } from "@/lib/wire/mutations";
import { person, signIn } from "./change-answers";
import { answer, anyObject } from "./component";
import { target } from "./plan-answers";

export const me = answer<Me>()("Me", {
  ...person.shape,
  groups: z.array(z.string()),
  grants: z.array(anyObject),
  isOperator: z.boolean(),
  isService: z.boolean().optional(),
  signIn: signIn.optional(),
});

export const cluster = answer<ClusterView>()("Cluster", { name: z.string(), wholeCluster: z.boolean() });
export const namespace = answer<NamespaceView>()("Namespace", { name: z.string(), mayRequest: z.boolean() });

const patch = z.array(
  z.object({ op: z.enum(["add", "replace", "remove"]), path: z.string(), value: z.unknown().optional() }),
);
const outcome = z.enum(["applied", "unchanged", "not-matched", "failed"]);

const mutationResult = answer<MutationResult>()("MutationResult", {
  target,
  before: z.unknown(),
  after: z.unknown(),
  patch,
  trace: z.array(z.object({ rule: z.string(), outcome, reason: z.string(), patch })),
  error: z.string().optional(),
});

export const mutationPreview = z.object({ results: z.array(mutationResult) });
