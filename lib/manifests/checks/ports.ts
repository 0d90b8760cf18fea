import type { RenamePort } from "@/lib/plan/finding";
import { linkedTo, portUsersByName } from "@/lib/manifests/port-group";
import { portNameFault, suggestPortName } from "@/lib/manifests/port-name";
import { containerPortNames, probePorts, servicePorts, type Placed, type PortUse } from "@/lib/manifests/port-uses";
import { notText, quoted, type Issue } from "./issue";
import { dnsLabel } from "./object-name";

const code = "invalid-port-name";
export const portNameRule =
  "A container's port name is an IANA service name: at most 15 characters of a-z, 0-9 and hyphens, with at least one letter, and no hyphen at an end or beside another. A Service's own port name may have 63.";

/** For each object, the fix of each bad port name that it has or refers to. */
type Renames = Map<Placed, Map<string, RenamePort>>;

export function planRenames(objects: Placed[], defaultNamespace: string): Renames {
  const renames: Renames = new Map();
  const namesIn = ({ object }: Placed): string[] =>
    containerPortNames(object).map(({ value }) => (typeof value === "string" ? value : ""));
  for (const [from, users] of portUsersByName(objects)) {
    if (from === "" || !portNameFault(from)) continue;
    for (const workload of users.workloads) {
      if (renames.get(workload)?.has(from)) continue;
      const { workloads, services } = linkedTo(workload, users);
      // Two fixes for one Pod may be taken one after the other, so the names already offered are taken too.
      const offered = workloads.flatMap((item) => Array.from(renames.get(item)?.values() ?? [], ({ to }) => to));
      const to = suggestPortName(from, new Set([...workloads.flatMap(namesIn), ...offered]));
      const fix: RenamePort = {
        type: "rename-port",
        label: `Rename to ${to}`,
        workload: workload.target,
        defaultNamespace,
        from,
        to,
      };
      for (const item of [...workloads, ...services])
        renames.set(item, (renames.get(item) ?? new Map()).set(from, fix));
    }
  }
  return renames;
}

export function portIssues(placed: Placed, renames: Renames): Issue[] {
  const badName = (what: string, { path, value }: PortUse, isReference: boolean): Issue[] => {
    if (typeof value !== "string") {
      return isReference ? [] : [{ code, path, message: `The ${what} ${notText(value)} ${portNameRule}` }];
    }
    const fault = value === "" ? undefined : portNameFault(value);
    if (!fault) return [];
    const fix = renames.get(placed)?.get(value);
    const message =
      isReference && !fix && /^\d+$/.test(value)
        ? `The ${what} ${quoted(value)} is in quotes, so it is read as a name. Remove the quotes to make it a number.`
        : `The ${what} ${quoted(value)} ${fault}. ${portNameRule}`;
    return [{ code, path, message, ...(fix ? { fix } : {}) }];
  };
  return [
    ...containerPortNames(placed.object).flatMap((use) => badName("port name", use, false)),
    ...probePorts(placed.object).flatMap((use) => badName("port", use, true)),
    ...servicePorts(placed, "targetPort").flatMap((use) => badName("targetPort", use, true)),
    ...servicePorts(placed, "name").flatMap(({ path, value }): Issue[] => {
      if (typeof value !== "string") return [{ code, path, message: `The port name ${notText(value)}` }];
      if (value === "" || dnsLabel.fits(value)) return [];
      return [{ code, path, message: `The Service port name ${quoted(value)} must have ${dnsLabel.wording}.` }];
    }),
  ];
}
