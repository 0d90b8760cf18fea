import type { z } from "zod";
import { isJsonObject, type Json, type JsonObject } from "@/lib/kube/json";
import { stringifyJson } from "@/lib/kube/json-text";
import { nameOf } from "@/lib/kube/metadata";
import { compileExpression, type Expression } from "./cel/expression";
import { describeTextFault, type Fault } from "./fault";
import { identityFaults } from "./identity";
import { limits } from "./limits";
import { parseLocation, type Location } from "./location";
import { ruleSchema, type Match, type WrittenMutation } from "./schema";
import { compileTemplate, type Template } from "./template";

export type Mutation = { action: "merge" | "replace"; location: Location; template: Template };

/** A valid rule, compiled. It holds functions, so it is not for storing or sending. */
export type Rule = { name: string; priority: number; match: Match; condition?: Expression; mutations: Mutation[] };

function faultsOfIssue(issue: z.core.$ZodIssue): Fault[] {
  const path = issue.path.filter((part) => typeof part !== "symbol");
  if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
  return issue.keys.map((key) => ({
    path: [...path, key],
    message: `There is no property "${key}". ${issue.message}`,
  }));
}

function mayGiveMap(template: Json): boolean {
  return isJsonObject(template) || (typeof template === "string" && template.startsWith("${{"));
}

function compileMutation(written: WrittenMutation, path: Fault["path"], faults: Fault[]): Mutation {
  const { action } = written;
  const location = written.location === undefined ? [] : parseLocation(written.location);
  const template = compileTemplate(written.template, [...path, "template"], faults);
  if ("fault" in location) {
    faults.push({ path: [...path, "location"], message: describeTextFault("location", location) });
    return { action, location: [], template };
  }
  if (location.length === 0 && !mayGiveMap(written.template)) {
    faults.push({ path: [...path, "template"], message: "With no location, the template must be a map." });
  }
  faults.push(...identityFaults(written, location).map((fault) => ({ ...fault, path: [...path, ...fault.path] })));
  return { action, location, template };
}

function compileCondition(source: string | undefined, faults: Fault[]): Expression | undefined {
  const compiled = source === undefined ? undefined : compileExpression(source, ["object", "namespaceObject"]);
  if (compiled === undefined || !("fault" in compiled)) return compiled;
  faults.push({ path: ["spec", "match", "condition"], message: describeTextFault("condition", compiled) });
}

export function parseRule(object: JsonObject): { rule: Rule } | { faults: Fault[] } {
  const parsed = ruleSchema.safeParse(object, {
    error: ({ code, input }) => (code === "invalid_type" && input === undefined ? "This is required." : undefined),
  });
  if (!parsed.success) return { faults: parsed.error.issues.flatMap(faultsOfIssue) };
  const { priority, match, mutations: written } = parsed.data.spec;
  if (stringifyJson(written).split("${{").length - 1 > limits.expressionsInRule) {
    const message = `A rule has at most ${limits.expressionsInRule} expressions.`;
    return { faults: [{ path: ["spec", "mutations"], message }] };
  }
  const faults: Fault[] = [];
  const condition = compileCondition(match.condition, faults);
  const mutations = written.map((mutation, i) => compileMutation(mutation, ["spec", "mutations", i], faults));
  return faults.length > 0 ? { faults } : { rule: { name: nameOf(object), priority, match, condition, mutations } };
}

/** `spec.mutations[0].action: There is no action "add". Use merge or replace.` */
export function describeFault({ path, message }: Fault): string {
  const place = path.map((part, i) => (typeof part === "number" ? `[${part}]` : (i > 0 ? "." : "") + part)).join("");
  return place ? `${place}: ${message}` : message;
}
