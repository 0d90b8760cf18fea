// Each Pod goes to the simulation and to a real kubelet, and the two have to report the same.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { STRATEGIC_PATCH } from "@/sandbox/api-client";
import { BUSYBOX, NEXT_BUSYBOX } from "@/sandbox/real-node/busybox-image";
import { eventually } from "@/testing/installation";
import type { Body, Kube } from "@/testing/kube";
import { ownRealNode, ownSandbox } from "@/testing/own-cluster";
import { onRealNode } from "@/testing/real-node";

const core = (rest: string) => `/api/v1/namespaces/default/${rest}`;
// On the node's own loopback, where no registry listens.
const broken = "localhost/app:broken";

const app = (more = {}) => ({ name: "app", image: BUSYBOX, ...more });
const one = (more = {}) => ({ containers: [app(more)] });
const variable = (valueFrom: object) => one({ env: [{ name: "A", valueFrom }] });
const mounting = (source: object) => ({
  ...one({ volumeMounts: [{ name: "files", mountPath: "/files" }] }),
  volumes: [{ name: "files", ...source }],
});
const setUp = app({ name: "set-up", command: ["true"] });
const absentKey = [{ key: "absent", path: "absent" }];

/** What follows a failed pull is the registry's answer. */
const withoutCause = (message?: string) => message?.replace(/(pull(ing)? image "[^"]*"): .*/, "$1");

function stateOf({ waiting, running, terminated }: Body) {
  if (waiting) return { waiting: waiting.reason, message: withoutCause(waiting.message) };
  if (running) return { running: Boolean(running.startedAt) };
  return (
    terminated && {
      ...terminated,
      containerID: undefined,
      startedAt: !!terminated.startedAt,
      finishedAt: !!terminated.finishedAt,
    }
  );
}

async function reportOf(admin: Kube, name: string) {
  const { status } = await admin.get(core(`pods/${name}`));
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const refusal = async (query: string) => {
    const answer = await admin.request("GET", core(`pods/${name}/log?container=app${query}`));
    return answer.status === 200 ? undefined : answer.body.message;
  };
  const hasEnded = ["Succeeded", "Failed"].includes(status.phase);
  return {
    phase: status.phase,
    fields: Object.keys(status).sort(),
    conditions: Object.fromEntries(
      (status.conditions ?? []).map(({ type, status, reason, message, lastTransitionTime }) => [
        type,
        { status, reason, message, hasTime: Boolean(lastTransitionTime) },
      ]),
    ),
    containers: containers.map(({ name, ready, started, restartCount, state, lastState }) => ({
      name,
      ready,
      started,
      restartCount,
      state: stateOf(state),
      lastState: stateOf(lastState),
    })),
    // A real kubelet soon discards the containers of a Pod that is deleted, and their logs.
    logRefusals: hasEnded ? [] : [await refusal(""), await refusal("&previous=true")],
  };
}

async function warningsOf(admin: Kube, name: string) {
  const { items } = await admin.get(core(`events?fieldSelector=type%3DWarning,involvedObject.name%3D${name}`));
  return items.map(({ reason, message }) => `${reason}: ${withoutCause(message)}`);
}

onRealNode("the simulated kubelet", () => {
  let clusters: Awaited<ReturnType<typeof ownSandbox>>[] = [];
  const onBoth = (act: (admin: Kube) => Promise<unknown>) => Promise.all(clusters.map(({ admin }) => act(admin)));
  const patch = (path: string, body: object) =>
    onBoth(async (admin) => {
      expect((await admin.request("PATCH", core(path), { body, contentType: STRATEGIC_PATCH })).status).toBe(200);
    });

  beforeAll(async () => {
    clusters = await Promise.all([ownSandbox(), ownRealNode()]);
    for (const plural of ["configmaps", "secrets"]) {
      await onBoth((admin) => admin.post(core(plural), { metadata: { name: "present" }, data: { key: "dGV4dA==" } }));
    }
  });
  afterAll(() => Promise.all(clusters.map(({ stop }) => stop())));

  /** The finalizer keeps its last status to be seen. */
  const create = (name: string, spec: object) =>
    onBoth((admin) => admin.post(core("pods"), { metadata: { name, finalizers: ["example.com/hold"] }, spec }));

  /** `outcome` is a word of the report, so that two Pods on which nothing has happened yet do not pass. */
  const agree = (name: string, outcome: string) =>
    eventually(async () => {
      const [simulated, real] = await onBoth((admin) => reportOf(admin, name));
      expect(JSON.stringify(real)).toContain(outcome);
      expect(simulated).toEqual(real);
    }, 120_000);

  /** A real kubelet has several Events for one failure, and the simulation the one that tells most. */
  const warnAlike = (name: string) =>
    eventually(async () => {
      const [simulated, real] = await onBoth((admin) => warningsOf(admin, name));
      expect(simulated).toHaveLength(1);
      expect(real).toContain(simulated[0]);
    });

  describe.concurrent("agrees with a real one", () => {
    test.for([
      ["plain", one()],
      ["initialized", { ...one(), initContainers: [setUp, app({ name: "sidecar", restartPolicy: "Always" })] }],
      ["configured", variable({ secretKeyRef: { name: "present", key: "key" } })],
      ["optional-variable", variable({ configMapKeyRef: { name: "absent", key: "key", optional: true } })],
      ["optional-volume", mounting({ secret: { secretName: "absent", optional: true } })],
      ["unused-volume", { ...one(), volumes: [{ name: "files", configMap: { name: "absent" } }] }],
    ])("on the Pod %s, which runs and is deleted", async ([name, spec]) => {
      await create(name, spec);
      await agree(name, '"Ready":{"status":"True"');
      await onBoth((admin) => admin.delete(core(`pods/${name}`)));
      await agree(name, "Succeeded");
    });

    const unconfigured = "CreateContainerConfigError";
    test.for([
      ["no-image", one({ image: broken }), "ImagePullBackOff"],
      ["never-pulled", one({ image: broken, imagePullPolicy: "Never" }), "ErrImageNeverPull"],
      ["no-init-image", { ...one(), initContainers: [{ ...setUp, image: broken }] }, "ImagePullBackOff"],
      ["no-configmap", one({ envFrom: [{ configMapRef: { name: "absent" } }] }), unconfigured],
      ["no-secret", variable({ secretKeyRef: { name: "absent", key: "key" } }), unconfigured],
      ["no-configmap-key", variable({ configMapKeyRef: { name: "present", key: "absent" } }), unconfigured],
      ["no-secret-key", variable({ secretKeyRef: { name: "present", key: "absent" } }), unconfigured],
      ["no-configmap-volume", mounting({ configMap: { name: "absent" } }), "ContainerCreating"],
      ["no-configmap-item", mounting({ configMap: { name: "present", items: absentKey } }), "ContainerCreating"],
      ["no-secret-item", mounting({ secret: { secretName: "present", items: absentKey } }), "ContainerCreating"],
      ["no-projection", mounting({ projected: { sources: [{ secret: { name: "absent" } }] } }), "ContainerCreating"],
      [
        "no-volume-for-init",
        { ...mounting({ secret: { secretName: "absent" } }), initContainers: [setUp] },
        "PodInitializing",
      ],
    ])("on the Pod %s, which cannot start and is deleted", async ([name, spec, reason]) => {
      await create(name, spec);
      await agree(name, reason);
      await warnAlike(name);
      await onBoth((admin) => admin.delete(core(`pods/${name}`)));
      await agree(name, "Failed");
    });

    test.for([
      ["late-variables", one({ envFrom: [{ configMapRef: { name: "late-variables" } }] })],
      ["late-volume", mounting({ configMap: { name: "late-volume" } })],
    ])("on the Pod %s, whose ConfigMap comes after it", async ([name, spec]) => {
      await create(name, spec);
      await warnAlike(name);
      await onBoth((admin) => admin.post(core("configmaps"), { metadata: { name } }));
      await agree(name, "Running");
    });

    test("on a Pod of which one container runs", async () => {
      await create("half", { containers: [app(), app({ name: "other", image: broken })] });
      await agree("half", "ImagePullBackOff");
    });

    test("on a readiness gate", async () => {
      const type = "example.com/registered";
      await create("gated", { ...one(), readinessGates: [{ conditionType: type }] });
      await agree("gated", "does not exist");
      await patch("pods/gated/status", { status: { conditions: [{ type, status: "True" }] } });
      await agree("gated", '"Ready":{"status":"True"');
      await patch("pods/gated/status", { status: { conditions: [{ type, status: "False" }] } });
      await agree("gated", "but False");
    });

    test("on a new image in a running Pod", async () => {
      await create("updated", one());
      await agree("updated", "Running");
      await patch("pods/updated", { spec: one({ image: NEXT_BUSYBOX }) });
      await agree("updated", '"restartCount":1');
    });

    test("on a Job's Pod", async () => {
      const spec = { ...one({ command: ["true"] }), restartPolicy: "Never" };
      const jobs = "/apis/batch/v1/namespaces/default/jobs";
      await onBoth((admin) => admin.post(jobs, { metadata: { name: "task" }, spec: { template: { spec } } }));
      await eventually(async () => {
        const [simulated, real] = await onBoth(async (admin) => {
          const { items } = await admin.get(core("pods?labelSelector=job-name%3Dtask"));
          return reportOf(admin, items[0].metadata.name);
        });
        expect(real).toMatchObject({ phase: "Succeeded" });
        expect(simulated).toEqual(real);
      }, 120_000);
    });
  });
});
