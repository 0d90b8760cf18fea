import { dig, numberAt, objectAt, objectsAt, textAt, textsAt, type JsonObject } from "@/lib/kube/json";
import { annotationsOf, labelsOf } from "@/lib/kube/metadata";
import { containersOf } from "@/lib/kube/pod-resources";
import { podSpecOf } from "@/lib/kube/pod-template";

const hostNamespaces = { hostNetwork: "network", hostPID: "processes", hostIPC: "shared memory" };

// Those that the baseline level of Pod Security allows, and NET_RAW, which runtimes give by default.
const ordinaryCapabilities = new Set(
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  ),
);

function capabilitiesOf(container: JsonObject): string[] {
  return textsAt(container, "securityContext", "capabilities", "add")
    .map((name) => name.toUpperCase().replace(/^CAP_/, ""))
    .filter((name) => !ordinaryCapabilities.has(name));
}

export function hostAccessOf(object: JsonObject | undefined): string[] {
  // Custom workloads keep their template where a Deployment does.
  const spec = (object && podSpecOf(object)) ?? objectAt(object, "spec", "template", "spec");
  const containers = containersOf(spec);
  const isPrivileged = (container: JsonObject): boolean =>
    dig(container, "securityContext", "privileged") === true ||
    [container, spec].some((holder) => dig(holder, "securityContext", "windowsOptions", "hostProcess") === true);
  const mounts = containers.flatMap((container) => objectsAt(container, "volumeMounts"));
  return [
    ...containers.filter(isPrivileged).map((one) => `the privileged container ${textAt(one, "name")}`),
    ...containers.flatMap(capabilitiesOf).map((name) => `the capability ${name}`),
    ...containers
      .flatMap((container) => objectsAt(container, "ports"))
      .flatMap((port) => numberAt(port, "hostPort") || [])
      .map((port) => `the node's port ${port}`),
    ...Object.entries(hostNamespaces).flatMap(([field, what]) =>
      spec[field] === true ? `the node's ${what} (${field})` : [],
    ),
    ...objectsAt(spec, "volumes").flatMap((volume) => {
      const path = textAt(volume, "hostPath", "path");
      if (path === undefined) return [];
      const isWritable = mounts.some(({ name, readOnly }) => name === volume.name && readOnly !== true);
      return [`the node's path ${path}`, ...(isWritable ? [`write access to ${path}`] : [])];
    }),
  ];
}

function portsOf(service: JsonObject | undefined): string[] {
  return objectsAt(service, "spec", "ports").map(
    (one) => `${numberAt(one, "port")}/${textAt(one, "protocol") ?? "TCP"}`,
  );
}

function typeExposureOf(service: JsonObject | undefined): string[] {
  const type = textAt(service, "spec", "type");
  const ports = portsOf(service);
  const onNodes = ports.map((port) => `${port} on every node`);
  if (type !== "LoadBalancer") return type === "NodePort" ? onNodes : [];
  const balanced = ports.map((port) => `${port} through a load balancer`);
  return dig(service, "spec", "allocateLoadBalancerNodePorts") === false ? balanced : [...balanced, ...onNodes];
}

export function exposureOf(service: JsonObject | undefined): string[] {
  const addresses = textsAt(service, "spec", "externalIPs");
  return [...typeExposureOf(service), ...portsOf(service).flatMap((port) => addresses.map((ip) => `${port} at ${ip}`))];
}

export function volumePathsOf(volume: JsonObject | undefined): string[] {
  const path = textAt(volume, "spec", "hostPath", "path") ?? textAt(volume, "spec", "local", "path");
  return path === undefined ? [] : [path];
}

export function tokenAccountsOf(secret: JsonObject | undefined): string[] {
  const account = textAt(annotationsOf(secret), "kubernetes.io/service-account.name");
  return account && textAt(secret, "type") === "kubernetes.io/service-account-token" ? [account] : [];
}

/** The levels of Pod Security that a Namespace does not enforce. */
export function unenforcedIn(namespace: JsonObject | undefined): string[] {
  const level = textAt(labelsOf(namespace), "pod-security.kubernetes.io/enforce");
  if (level === "restricted") return [];
  return level === "baseline" ? ["restricted"] : ["restricted", "baseline"];
}
