import { Validator } from "@seriousme/openapi-schema-validator";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { intentSchema } from "@/lib/intents/intent";
import { checkerOf } from "@/testing/openapi";
import { openApiDocument } from "./document";

const document = JSON.parse(JSON.stringify(openApiDocument()));
const described = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);

test("it is valid OpenAPI 3.1, with a name of its own for each operation", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  expect(new Set(described.map(({ operationId }) => operationId)).size).toBe(described.length);
});

test("it has every route and no other: add a new one to operations.ts", () => {
  const files = readdirSync("app/api/v1", { recursive: true, encoding: "utf8" });
  const served = files
    .filter((file) => file.endsWith("route.ts") && !file.startsWith("[...unknown]"))
    .flatMap((file) => {
      const path = file.replace("/route.ts", "").replace(/\[\.*(\w+)\]/g, "{$1}");
      const source = readFileSync(`app/api/v1/${file}`, "utf8");
      expect(source, "Without `only`, a wrong method gets no problem document").toContain("= only(");
      const methods = source.match(/\b(GET|POST|PUT|PATCH|DELETE)(?=:)/g);
      return (methods ?? ["a method"]).map((method) => `${method} /${path}`);
    });
  expect(described.map(({ route }) => route).sort()).toEqual(served.sort());
});

test("a service's one input is split into the path, the query and the body", () => {
  const { parameters, requestBody } = document.paths["/changes/{id}/approve"].post;
  expect(parameters).toMatchObject([{ name: "id", in: "path", required: true }]);
  const { properties, required } = requestBody.content["application/json"].schema;
  expect([Object.keys(properties), required]).toEqual([["digest", "comment"], ["digest"]]);
  expect(document.paths["/changes"].get.parameters).toContainEqual({
    name: "limit",
    in: "query",
    required: false,
    schema: { type: "integer", minimum: 1, maximum: 500, default: 50 },
  });
  expect(
    described.flatMap(({ parameters }) => parameters).filter(({ schema }) => !schema.type && !schema.anyOf),
  ).toEqual([]);
});

const faultsOf = checkerOf(document);
const cart = { cluster: "prod", namespace: "shop", kind: "deploy", name: "cart" };

test.for([
  [true, { type: "scale", ...cart, replicas: 3 }],
  [false, { type: "scale", ...cart }],
  [false, { type: "scale", ...cart, replicas: -1 }],
  [false, { type: "restart", ...cart, replicas: 3 }],
  [true, { type: "set-resources", ...cart, container: "app", limits: { cpu: 1, memory: null } }],
  [true, { type: "set-config", ...cart, set: { a: "1" } }],
  [false, { type: "set-config", ...cart, set: { a: 1 } }],
  [false, { type: "edit", ...cart, patch: "spec: {}" }],
  [true, { type: "stack-apply", cluster: "prod", namespace: "shop", stack: "web", source: { git: "git@host:a.git" } }],
  [false, { type: "explode", ...cart }],
])("it and the server agree that validity is %s for %j", ([valid, intent]) => {
  expect(intentSchema.safeParse(intent).success).toBe(valid);
  expect(faultsOf.request("POST /plans", { intent }).length === 0).toBe(valid);
});
