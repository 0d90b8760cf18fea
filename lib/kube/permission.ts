import { objectsAt, type JsonObject } from "./json";

/** One thing that RBAC allows or not. With no namespace, it is meant in the whole cluster. */
export type Permission =
  | { verb: string; group: string; resource: string; subresource?: string; namespace?: string; name?: string }
  | { verb: string; path: string };

/** In the words of `kubectl auth can-i`. */
export function describePermission(permission: Permission): string {
  if ("path" in permission) return `${permission.verb} ${permission.path}`;
  const { verb, group, resource, subresource, namespace } = permission;
  const what = `${resource}${group ? `.${group}` : ""}${subresource ? `/${subresource}` : ""}`;
  return `${verb} ${what} ${namespace ? `in the namespace ${namespace}` : "in the whole cluster"}`;
}

export function lackOf(cluster: string, permission: Permission): string {
  return `Countersign's own account in ${cluster} lacks the permission to ${describePermission(permission)}.`;
}

const denial =
  /^\S+(?: ".*")? is forbidden: User ".*" cannot (\w+) resource "([^"/]+)(?:\/([^"]+))?" in API group "([^"]*)" (?:in the namespace "([^"]+)"|at the cluster scope)/;

/** The API server names what it denies only in its message, which is the same whichever authoriser said no. */
export function deniedIn(message: string): Permission | undefined {
  const [, verb, resource, subresource, group = "", namespace] = denial.exec(message) ?? [];
  return verb && resource ? { verb, group, resource, subresource, namespace } : undefined;
}

/** All that a role gives where it is bound. */
export function permissionsOf(role: JsonObject | undefined, namespace: string | undefined): Permission[] {
  return objectsAt(role, "rules").flatMap((rule) => {
    const listAt = (key: string): string[] => [rule[key] ?? []].flat().map(String);
    const names = listAt("resourceNames").length > 0 ? listAt("resourceNames") : [undefined];
    return listAt("verbs").flatMap((verb) => [
      ...listAt("nonResourceURLs").map((path) => ({ verb, path })),
      ...listAt("apiGroups").flatMap((group) =>
        listAt("resources").flatMap((path) => {
          const [resource = "", subresource] = path.split("/");
          return names.map((name) => ({ verb, group, resource, subresource, namespace, name }));
        }),
      ),
    ]);
  });
}
