import { expect } from "vitest";
import { printManifests } from "@/lib/manifests/print";
import type { PlanView } from "@/lib/wire/plans";
import type { Space } from "./cluster-test";
import type { Installation } from "./installation";
import type { Body } from "./kube";

export function stackOf(space: Pick<Space, "name">, objects: Body[] | string, more: object = {}) {
  const manifests = typeof objects === "string" ? objects : printManifests(objects);
  return { type: "stack-apply", namespace: space.name, stack: "app", manifests, ...more };
}

export const idOf = (space: Space, stack = "app") => ({ cluster: "sandbox", namespace: space.name, stack });

/** Requests, approves and runs, and fails the test with the reason unless that succeeds. */
export async function applied(cs: Installation, intent: object) {
  const change = await cs.run(intent);
  expect(change.status, change.statusDetail).toBe("succeeded");
  return change;
}

export const effects = ({ steps }: Pick<PlanView, "steps">) =>
  steps.map(
    ({ effect, verified, target }) => `${effect} ${target.kind} ${target.name}${verified ? "" : " (unverified)"}`,
  );

export function object(apiVersion: string, kind: string, name: string, rest: object = {}, metadata: object = {}): Body {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...rest };
}

export const configMap = (name: string, data: object = { key: "value" }, metadata: object = {}) =>
  object("v1", "ConfigMap", name, { data }, metadata);

export const service = (name: string, spec: object = {}) =>
  object("v1", "Service", name, { spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } });

export function job(name: string, image = "registry.example.com/task:1", spec: object = {}) {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "task", image }] } };
  return object("batch/v1", "Job", name, { spec: { template, ...spec } });
}
