import { containerPortNames, servicePorts, serviceSelects, type Placed } from "./port-uses";

/** The objects that give a port one name, and the Services that refer to it. */
type PortUsers<Item> = { workloads: Item[]; services: Item[] };

export function portUsersByName<Item extends Placed>(objects: Item[]): Map<string, PortUsers<Item>> {
  const byName = new Map<string, PortUsers<Item>>();
  for (const item of objects) {
    const uses = [
      ["workloads", containerPortNames(item.object)],
      ["services", servicePorts(item, "targetPort")],
    ] as const;
    for (const [role, found] of uses) {
      for (const name of new Set(found.map(({ value }) => value))) {
        if (typeof name !== "string") continue;
        const users = byName.get(name) ?? { workloads: [], services: [] };
        users[role].push(item);
        byName.set(name, users);
      }
    }
  }
  return byName;
}

/** Those that must be renamed with a workload: the Services in front of it, and the other workloads behind those. */
export function linkedTo<Item extends Placed>(workload: Item, users: PortUsers<Item>): PortUsers<Item> {
  const [workloads, services] = [new Set([workload]), new Set<Item>()];
  for (const reached of workloads) {
    for (const service of users.services) {
      if (services.has(service) || !serviceSelects(service, reached)) continue;
      services.add(service);
      for (const other of users.workloads) if (serviceSelects(service, other)) workloads.add(other);
    }
  }
  return { workloads: [...workloads], services: [...services] };
}
