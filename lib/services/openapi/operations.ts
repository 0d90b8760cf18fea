import type { z } from "zod";
import { stackIdSchema } from "@/lib/intents/stack";
import { submissionSchema } from "@/lib/intents/submission";
import { exportInput } from "@/lib/services/audit/export";
import { auditInput } from "@/lib/services/audit/filter";
import { changeInput } from "@/lib/services/changes/access";
import { approveInput } from "@/lib/services/changes/approve";
import { breakInput, reviewInput } from "@/lib/services/changes/break-glass";
import { commentInput } from "@/lib/services/changes/comment";
import { commentListInput } from "@/lib/services/changes/get";
import { changeListInput } from "@/lib/services/changes/list";
import { planInput } from "@/lib/services/changes/preview";
import { rejectInput } from "@/lib/services/changes/reject";
import { revertInput } from "@/lib/services/changes/revert";
import { idempotencyKeySchema } from "@/lib/services/changes/submit";
import { clusterInput } from "@/lib/services/clusters/access";
import { previewInput } from "@/lib/services/mutations/preview";
import { receiverInput } from "@/lib/services/notifications/receivers";
import { stackListInput } from "@/lib/services/stacks/list";
import { diffInput, revisionInput } from "@/lib/services/stacks/revisions";
import { trackedInput } from "@/lib/services/tracking/list";
import { placeInput } from "@/lib/services/tracking/repositories";
import { auditEntry, change, changeProgress, changeSummary } from "./change-answers";
import { anyObject, listOf, pageOf } from "./component";
import { cluster, me, mutationPreview, namespace } from "./other-answers";
import { plan, preview } from "./plan-answers";
import { revision, revisionDiff, stack, stackSummary } from "./stack-answers";

export type Extras = {
  status?: number;
  /** For an answer that is not JSON, or not always. */
  mediaTypes?: string[];
  headers?: Record<string, z.ZodType>;
  public?: true;
};

/** `input` is the schema that the route's service parses with: the body or the query, and the path's parameters. */
export type Operation = [id: string, summary: string, input?: z.ZodObject, answer?: z.ZodType, extras?: Extras];

const aStack = "/stacks/{cluster}/{namespace}/{stack}";
const list = listOf(anyObject);

// prettier-ignore
export const operations: Record<`${"GET" | "POST"} /${string}`, Operation> = {
  "POST /plans": ["previewPlan", "Plan an intent. It writes nothing.", planInput, preview],
  "POST /changes": ["submitChange", "Request a change", submissionSchema, change,
    { status: 201, headers: { "Idempotency-Key": idempotencyKeySchema } }],
  "GET /changes": ["listChanges", "List changes, newest first", changeListInput, pageOf(changeSummary)],
  "GET /changes/{id}": ["getChange", "Read a change", changeInput, change],
  "GET /changes/{id}/outline": ["getOutline", "Read a change without whole manifests", changeInput, change],
  "GET /changes/{id}/progress": ["getProgress", "Read a change without its plan", changeInput, changeProgress],
  "GET /changes/{id}/comments": ["listComments", "List comments, oldest first", commentListInput, pageOf(auditEntry)],
  "POST /changes/{id}/approve": ["approveChange", "Approve the plan with this digest", approveInput, change],
  "POST /changes/{id}/reject": ["rejectChange", "Reject a change", rejectInput, change],
  "POST /changes/{id}/comment": ["commentOnChange", "Comment on a change", commentInput, change],
  "POST /changes/{id}/withdraw": ["withdrawChange", "Withdraw a change", changeInput, change],
  "POST /changes/{id}/execute": ["executeChange", "Run an approved change", changeInput, change],
  "POST /changes/{id}/cancel": ["cancelChange", "Stop a running change between steps", changeInput, change],
  "POST /changes/{id}/replan": ["replanChange", "Plan a change again, which voids its approvals", changeInput, change],
  "POST /changes/{id}/break-glass": ["breakGlass", "Run a change without approval", breakInput, change],
  "POST /changes/{id}/review": ["reviewBreakGlass", "Review a break-glass", reviewInput, change],
  "GET /changes/{id}/revert": ["offerRevert", "Learn whether a change can be reverted", changeInput, anyObject],
  "POST /changes/{id}/revert": ["revertChange", "Request a change's inverse", revertInput, change, { status: 201 }],
  "POST /changes/{id}/revert/plan": ["previewRevert", "Plan a change's inverse. It writes nothing.", changeInput, plan],
  "GET /changes/{id}/cause": ["findCause", "List a change's unfinished workloads", changeInput, list],
  "GET /places": ["listPlaces", "List the clusters and namespaces that have had changes", undefined, list],
  "GET /events": ["watchEvents", "Follow the ids of changes that move", undefined, undefined,
    { mediaTypes: ["text/event-stream"] }],

  "GET /stacks": ["listStacks", "List stacks", stackListInput, pageOf(stackSummary)],
  [`GET ${aStack}`]: ["getStack", "Read a stack", stackIdSchema, stack],
  [`GET ${aStack}/revisions/{number}`]: ["getRevision", "Read a revision", revisionInput, revision],
  [`GET ${aStack}/diff`]: ["diffRevisions", "Compare two revisions", diffInput, revisionDiff],
  [`POST ${aStack}/drift`]: ["checkDrift", "Check a stack for drift now", stackIdSchema, stack],
  "GET /repositories": ["listRepositories", "List the Git repositories allowed in a namespace", placeInput, list],
  "GET /tracked": ["listTrackedRefs", "List the Git refs that are tracked", trackedInput, list],

  "GET /mutations": ["describeMutations", "Read a cluster's mutation rules and webhook", clusterInput, anyObject],
  "POST /mutations/preview": ["previewMutations", "Try rules on objects", previewInput, mutationPreview],

  "GET /audit": ["listAuditEntries", "List audit entries, newest first", auditInput, pageOf(auditEntry)],
  "GET /audit/export": ["exportAudit", "Download audit entries, or as CSV one row a change",
    auditInput.omit({ limit: true, cursor: true }).extend(exportInput.shape), undefined,
    { mediaTypes: ["application/x-ndjson", "text/csv"] }],
  "GET /audit/chain": ["checkAuditChain", "Check the audit trail's hash chain", undefined, anyObject],

  "GET /clusters": ["listClusters", "List clusters", undefined, listOf(cluster)],
  "GET /clusters/{cluster}/status": ["getClusterStatus", "Learn whether a cluster answers", clusterInput, anyObject],
  "GET /clusters/{cluster}/kinds": ["listKinds", "List a cluster's kinds", clusterInput, list],
  "GET /clusters/{cluster}/namespaces": ["listNamespaces", "List namespaces", clusterInput, listOf(namespace)],
  "GET /clusters/{cluster}/k8s/{path}": ["readCluster", "Read a Kubernetes path, whose slashes are not escaped",
    clusterInput, anyObject, { mediaTypes: ["text/plain"] }],

  "GET /receivers": ["listReceivers", "List the receivers of notifications", undefined, pageOf(anyObject)],
  "POST /receivers/{name}/test": ["testReceiver", "Send a test notification", receiverInput, anyObject],

  "GET /me": ["getMe", "Read the caller and their grants", undefined, me],
  "GET /settings": ["getSettings", "Read the grants and the policy", undefined, anyObject],
  "GET /tokens": ["listTokens", "List the caller's API tokens", undefined, list],
  "GET /users/{id}/tokens": ["listUserTokens", "List a user's API tokens, as an admin", undefined, list],
  "GET /users": ["listUsers", "List users and invitations", undefined, anyObject],
  "GET /openapi.json": ["getOpenApi", "Read this document", undefined, anyObject, { public: true }],
};
