import { isDeepStrictEqual } from "node:util";
import { printManifests } from "@/lib/manifests/print";
import { workload } from "@/sandbox/seed/workloads";
import { appOf, configMaps, type Context } from "./requests";

/** A request that is approved with its way back. */
export type Release = {
  intent: object;
  /** The index of the stage that cannot become healthy. */
  failsAt?: number;
  /** Someone else's write to the ConfigMap that the first stage sets. */
  overwrite?(): Promise<unknown>;
  /** Whether the cluster holds what it held before the request. */
  isAsBefore(): Promise<boolean>;
};

// Well over what it takes to be called healthy and to verify the next stage, so that a soak that is left out shows.
const soak = "6s";

async function prepare(context: Context, replicas: number): Promise<Pick<Release, "isAsBefore">> {
  const { admin, namespace, name } = context;
  const deployments = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  await admin.post(deployments, workload("Deployment", appOf(context), { replicas }));
  await admin.post(configMaps(context), { metadata: { name }, data: { mode: "old" } });
  const look = async (): Promise<unknown[]> => [
    (await admin.get(`${deployments}/${name}`)).spec,
    (await admin.get(`${configMaps(context)}/${name}`)).data,
    (await admin.request("GET", `${configMaps(context)}/${name}-last`)).status,
  ];
  const before = await look();
  return { isAsBefore: async () => isDeepStrictEqual(await look(), before) };
}

function intentsOf({ namespace, name }: Context, tag: string): Record<"config" | "scale" | "image" | "stack", object> {
  const deployment = { cluster: "sandbox", namespace, kind: "Deployment", name };
  const manifests = printManifests([{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: `${name}-last` } }]);
  return {
    config: { ...deployment, type: "set-config", kind: "ConfigMap", set: { mode: "new" } },
    scale: { ...deployment, type: "scale", replicas: 1 },
    image: { ...deployment, type: "set-image", container: name, image: `registry.example.com/app:${tag}` },
    stack: { type: "stack-apply", namespace, stack: name, manifests },
  };
}

const sequence = (...stages: object[]): object => ({ type: "sequence", cluster: "sandbox", stages });

/** Each creates what its intent needs. An image tagged `broken` cannot be pulled. */
export const releases = {
  async sequence(context) {
    const { config, stack } = intentsOf(context, "2");
    return { ...(await prepare(context, 0)), intent: sequence({ soak, intents: [config] }, { intents: [stack] }) };
  },
  /** It writes to one Deployment in two stages, and so does its revert. */
  async failingSequence(context) {
    const { scale, image, stack } = intentsOf(context, "broken");
    const intent = sequence({ soak, intents: [scale] }, { intents: [image] }, { intents: [stack] });
    return { ...(await prepare(context, 0)), intent, failsAt: 1 };
  },
  /** Its revert would undo someone else's write, and so has to wait for a review. */
  async overwrittenSequence(context) {
    const { config, image } = intentsOf(context, "broken");
    return {
      ...(await prepare(context, 1)),
      intent: sequence({ soak, intents: [config, image] }),
      failsAt: 0,
      overwrite: () => context.admin.patch(`${configMaps(context)}/${context.name}`, { data: { mode: "by hand" } }),
    };
  },
  /** It succeeds, and degrades while it is watched. */
  async degrading(context) {
    return { ...(await prepare(context, 1)), intent: intentsOf(context, "broken").image, failsAt: 0 };
  },
} satisfies Record<string, (context: Context) => Promise<Release>>;
