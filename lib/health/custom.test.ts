import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { definesStatus, healthOf } from "./object";

const custom = (status, { kind = "Widget", spec = {}, metadata = {} } = {}) => ({
  apiVersion: "example.com/v1",
  kind,
  metadata: { generation: 2, ...metadata },
  spec,
  status,
});
/** From `Ready=False/Reason`. */
function condition(text: string, more = {}) {
  const [type, status, reason] = text.split(/[=/]/);
  return { type, status, reason, ...more };
}
const having = (...texts: string[]) => ({ conditions: texts.map((text) => condition(text)) });
const second = (n: number) => new Date(n * 1000).toISOString();

test.each([
  ["healthy", "Ready=True"],
  ["healthy", "Ready=True Active=False/ScalerNotActive Fallback=False Paused=Unknown"],
  ["healthy", "Available=True Degraded=False Progressing=True/NewReplicaSetAvailable"],
  ["healthy", "Ready=True ContinuousArchiving=True LastBackupSucceeded=False Warning=True"],
  ["healthy", "Available=True PodsScheduled=True LoadBalancerManaged=False UpgradeAvailable=False"],
  ["healthy", "AllReplicasReady=True NoWarnings=True ReconcileSuccess=True"],
  ["healthy", "ACK.ResourceSynced=True"],
  ["degraded", "Accepted=True Programmed=False/Invalid"],
  ["degraded", "Accepted=True Programmed=False/AddressNotAssigned"],
  ["degraded", "Ready=True Synced=False/ReconcileError"],
  ["degraded", "Available=True Degraded=True"],
  ["degraded", "Available=True Progressing=False/ProgressDeadlineExceeded"],
  ["degraded", "Ready=False/BuildFailed Reconciling=True/ProgressingWithRetry"],
  ["degraded", "Ready=False/DependencyNotFound"],
  ["degraded", "NotReady=True/InvalidResourceException"],
  ["degraded", "ACK.ResourceSynced=Unknown ACK.Terminal=True"],
  ["degraded", "Available=Degraded"],
  ["degraded", "Ready=False"],
  ["degraded", "Complete=True/JobFailed"],
  ["progressing", "Ready=False/Creating Synced=True"],
  ["progressing", "Ready=False/DependencyNotReady"],
  ["progressing", "Ready=False/DoesNotExist Issuing=True"],
  ["progressing", "Ready=Unknown/RevisionMissing"],
  ["progressing", "Ready=True Reconciling=True"],
  ["progressing", "Available=True Progressing=True/ReplicaSetUpdated"],
  ["progressing", "NotReady=True/Creating"],
  ["suspended", "Ready=True Paused=True"],
  ["suspended", "Synced=False/ReconcilePaused"],
  ["healthy", "Ready=true Degraded=false"],
  ["degraded", "Ready=True Degraded=true"],
  ["healthy", "Ready=True DeadLetterSinkResolved=True FailureDomainsAvailable=True"],
  ["degraded", "Ready=True ConflictExists=True"],
  ["degraded", "Ready=True NonCompliant=True"],
  ["degraded", "Ready=True DiskPressure=True"],
  ["progressing", "Ready=True Executing=True"],
  ["unknown", "Ready=True Archiving=False/ArchivingFailing"],
  ["unknown", "Ready=True CertificateIssued=False/IssuerError"],
  ["unknown", "Ready=True/ReadyWithErrors"],
  ["healthy", "Ready=True/NoErrors LastBackupSucceeded=False/BackupFailed Upgradeable=False/UnsupportedVersion"],
  ["healthy", "Ready=True Degraded=False/ReconcileError"],
  ["unknown", "Degraded=False"],
  ["unknown", "Initialized=True Launched=True"],
  ["unknown", "Ready=True FailedScale=True/MinimumReplicasAvailable"],
])("%s: %s", (health, conditions) => {
  expect(healthOf(custom(having(...conditions.split(" ")))).health).toBe(health);
});

test.each([
  ["unknown", undefined],
  ["unknown", { observedGeneration: 2 }],
  ["unknown", { phase: "Zorbed", replicas: 1, readyReplicas: 1 }],
  ["unknown", { replicas: 0, readyReplicas: 0 }],
  ["healthy", { phase: "Running" }],
  ["healthy", { phase: "Cluster in healthy state" }],
  ["healthy", { state: "UpgradeSucceeded", errors: ["an attempt failed"], steps: [{ phase: "Failed" }] }],
  ["healthy", { applicationState: { state: "COMPLETED" } }],
  ["healthy", { ready: true, lastError: "long ago", history: [{ status: "failed" }] }],
  ["healthy", { conditions: [{ type: "Ready", status: true }] }],
  ["healthy", { conditions: { ready: { status: "True" } } }],
  ["healthy", { scale: { statusReplicas: "2/2" } }],
  ["degraded", { phase: "Degraded" }],
  ["degraded", { phase: "Degraded", ...having("Ready=True") }],
  ["degraded", { phase: "PartiallyFailed" }],
  ["degraded", { phase: "Ready", health: "red" }],
  ["degraded", { phase: "Ready", store: { health: "HEALTH_ERR" } }],
  ["degraded", { compliant: "NonCompliant" }],
  ["degraded", { readyToUse: false, error: { message: "no such volume" } }],
  ["degraded", { failureMessage: "quota" }],
  ["degraded", { statuses: { proxy: { state: "Rejected" } } }],
  ["degraded", { parents: [having("Accepted=True"), having("Accepted=True", "ResolvedRefs=False/BackendNotFound")] }],
  ["degraded", { ...having("Programmed=True"), listeners: [having("Conflicted=True")] }],
  ["degraded", { managerStatus: "DEPLOYED_NOT_READY", syncStatus: "DEPLOYED" }],
  ["healthy", { backupStatus: "NotConfigured", syncStatus: "DEPLOYED" }],
  ["progressing", { phase: "ScalingDown" }],
  ["progressing", { phase: "Setting up primary" }],
  ["progressing", { state: "SUCCEEDING" }],
  ["progressing", { currentState: "Waiting for Pods to be ready" }],
  ["progressing", { phase: "Running", replicas: 3, readyReplicas: 2 }],
  ["progressing", { replicas: 3, readyReplicas: 3, updatedReplicas: 1 }],
  ["progressing", { conditions: [condition("Ready=False/Other", { severity: "Info" })] }],
  ["suspended", { phase: "Paused" }],
  ["progressing", { state: "Upgrading, 0 failed" }],
  ["degraded", { state: "Not ready, no errors" }],
  ["healthy", { state: "Completed: 0 failed, 0 errors" }],
  ["progressing", { phase: "ScaleUp" }],
  ["progressing", { phase: "CleanUp" }],
  ["progressing", { phase: "GettingReady" }],
  ["progressing", { phase: "Bootstrap" }],
  ["healthy", { state: "UP" }],
  ["degraded", { state: "Unsuccessful" }],
  ["degraded", { state: "ActionRequired" }],
  ["degraded", { cluster: { status: "NO_QUORUM" } }],
  ["healthy", { active: true, problems: [] }],
  ["degraded", { active: true, problems: ["no such output"] }],
  ["healthy", { workerCount: 3, readyWorkerCount: 3 }],
  ["progressing", { phase: "Running", desiredMembers: 3, members: 2, readyMembers: 2 }],
  ["unknown", { members: 0, readyMembers: 0 }],
  ["progressing", { phase: "Running", replicas: 3, unavailableReplicas: 3 }],
])("%s: %j", (health, status) => {
  expect(healthOf(custom(status)).health).toBe(health);
});

test("what runs to an end is not healthy while it runs", () => {
  expect(healthOf(custom({ phase: "Running" }, { kind: "PipelineRun" })).health).toBe("progressing");
  expect(healthOf(custom(having("Created=True", "Running=True"), { kind: "TrainingJob" })).health).toBe("progressing");
  expect(healthOf(custom(having("Running=True", "Succeeded=True"), { kind: "TrainingJob" })).health).toBe("healthy");
});

test.each(["CronJob", "ScheduledBackup"])("a %s has no end to wait for", (kind) => {
  expect(healthOf(custom({ phase: "Active" }, { kind })).health).toBe("healthy");
});

test("a suspended object is suspended, though its controller has stopped looking", () => {
  expect(healthOf(custom({ observedGeneration: 1 }, { spec: { suspend: true } })).health).toBe("suspended");
});

test("in a log of conditions, a fault from before the last success is over", () => {
  const log = (...texts) =>
    custom({ conditions: texts.map((text, i) => condition(text, { lastTransitionTime: second(i + 1) })) });
  expect(healthOf(log("ready=True", "error=True", "ready=True")).health).toBe("healthy");
  expect(healthOf(log("error=True", "ready=True", "error=True")).health).toBe("degraded");
});

test("a log of conditions may have its newest entry first", () => {
  const at = (text, time) => condition(text, { lastTransitionTime: second(time) });
  expect(healthOf(custom({ conditions: [at("Ready=False/Failed", 2), at("Ready=True", 1)] })).health).toBe("degraded");
});

test("two warnings do not make a log, in which an older fault would be over", () => {
  const conditions = ["Degraded=True", "Warning=True", "Warning=True", "Ready=True"].map((text, i) =>
    condition(text, { lastTransitionTime: second(i + 1) }),
  );
  expect(healthOf(custom({ conditions })).health).toBe("degraded");
});

test("the detail names the condition, its place and its message, on one short line", () => {
  const refs = condition("ResolvedRefs=False/BackendNotFound", { message: "No Service\n  web." });
  const parents = [{ parentRef: { name: "edge" }, conditions: [refs] }];
  expect(healthOf(custom({ parents })).detail).toBe("ResolvedRefs is False in parents[edge]: No Service web");
  expect(healthOf(custom({ error: "x".repeat(1e6) })).detail.length).toBeLessThan(400);
});

test("a fault has its grace, and a bare not-ready two minutes more", () => {
  const at = (text, now) =>
    healthOf(custom({ conditions: [condition(text, { lastTransitionTime: second(100) })] }), {
      faultsBefore: now * 1000,
    }).health;
  expect([99, 100].map((now) => at("Ready=False/Failed", now))).toEqual(["progressing", "degraded"]);
  expect([219, 220].map((now) => at("Ready=False", now))).toEqual(["progressing", "degraded"]);
  const young = custom({ phase: "NotReady" }, { metadata: { creationTimestamp: second(100) } });
  expect(healthOf(young, { faultsBefore: 219_000 }).health).toBe("progressing");
  expect(at("Stalled=True", 0)).toBe("degraded");
});

describe("a status from before the change", () => {
  const ready = (more) => ({ conditions: [condition("Ready=True", more)] });
  const written = (
    spec: number,
    status: number,
    body: object = ready({ lastTransitionTime: second(1) }),
    generation = 2,
  ) =>
    custom(body, {
      metadata: {
        generation,
        managedFields: [
          { time: second(spec), fieldsV1: { "f:spec": {} } },
          { time: second(status), fieldsV1: { "f:status": {} }, subresource: "status" },
        ],
      },
    });

  test.each([
    ["progressing", { observedGeneration: 1, ...ready({}) }],
    ["progressing", { observedGeneration: "1", phase: "Failed" }],
    ["progressing", { observedGeneration: 2, ...ready({ observedGeneration: 1 }) }],
    ["progressing", { parents: [{ conditions: [condition("Accepted=True", { observedGeneration: 1 })] }] }],
    ["progressing", { lastGeneration: 1, ...ready({}) }],
    ["progressing", { reconciledGeneration: 1, ...ready({}) }],
    ["progressing", { observedGeneration: 1, ...ready({ observedGeneration: 2 }) }],
    ["degraded", { observedGeneration: 1, conditions: [condition("Ready=False/Failed", { observedGeneration: 2 })] }],
    ["progressing", { observedGeneration: 1, phase: "Failed", ...ready({ observedGeneration: 2 }) }],
    ["healthy", { observedGeneration: "5c788f4484", ...ready({}) }],
    [
      "healthy",
      {
        conditions: [
          condition("Ready=True", { observedGeneration: 2 }),
          condition("Cached=True", { observedGeneration: 1 }),
        ],
      },
    ],
  ])("%s by its generation: %j", (health, status) => {
    expect(healthOf(custom(status)).health).toBe(health);
  });

  test("still shows its fault, since some controllers only count a generation that worked", () => {
    expect(healthOf(custom({ observedGeneration: 1, ...having("Ready=False/QuotaExceeded") }))).toEqual({
      health: "progressing",
      detail: "its controller has not confirmed the change, and last said: Ready is False: QuotaExceeded",
    });
  });

  test("is told by the times when it names no generation", () => {
    expect(healthOf(written(500, 499)).health).toBe("progressing");
    expect(healthOf(written(500, 500), { changedAt: 500_900 }).health).toBe("healthy");
    expect(healthOf(written(500, 499, ready({ observedGeneration: 2 }))).health).toBe("healthy");
    expect(healthOf(written(500, 499, undefined, 1)).health).toBe("healthy");
    const stamped = custom(ready({ lastTransitionTime: second(1) }));
    expect([healthOf(stamped), healthOf(stamped, { changedAt: 5000 })].map(({ health }) => health)).toEqual([
      "healthy",
      "progressing",
    ]);
  });

  test("goes by the API server's clock when ours is ahead", () => {
    expect(healthOf(written(500, 501), { changedAt: 520_000 }).health).toBe("healthy");
  });

  test("that is never written again proves nothing about the change, but stands for the object", () => {
    const quiet = written(500, 400);
    expect(healthOf(quiet, { changedAt: 500_000, faultsBefore: 559_000 }).health).toBe("progressing");
    expect(healthOf(quiet, { changedAt: 500_000, faultsBefore: 560_000 }).health).toBe("unknown");
    expect(healthOf(quiet, { faultsBefore: 560_000 }).health).toBe("healthy");
  });
});

test.each([
  [true, { subresources: { status: {} } }],
  [true, { schema: { openAPIV3Schema: { properties: { status: {} } } } }],
  [false, { schema: { openAPIV3Schema: { properties: { spec: { "x-kubernetes-preserve-unknown-fields": true } } } } }],
  [undefined, { schema: { openAPIV3Schema: { "x-kubernetes-preserve-unknown-fields": true } } }],
])("a CRD defines a status: %s for %j", (hasStatus, version) => {
  const versions = [
    { name: "v0", subresources: { status: {} } },
    { name: "v1", ...version },
  ];
  expect(definesStatus({ spec: { versions } }, "example.com/v1")).toBe(hasStatus);
  expect(healthOf(custom(undefined), { hasStatus }).health).toBe(hasStatus === false ? "healthy" : "unknown");
});

test("a fault is never hidden by whatever else the status holds", () => {
  const key = fc.constantFrom(
    "phase",
    "state",
    "ready",
    "replicas",
    "parents",
    "error",
    "status",
    "health",
    "condition",
  );
  const value = fc.oneof(fc.constantFrom("Running", "Ready", true), fc.jsonValue({ maxDepth: 3 }));
  fc.assert(
    fc.property(fc.dictionary(key, value), (rest) => {
      expect(healthOf(custom({ ...rest, ...having("Ready=True", "Degraded=True") })).health).toBe("degraded");
    }),
  );
});
