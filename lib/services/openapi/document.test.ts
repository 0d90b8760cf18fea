import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { intentSchema } from "@/lib/intents/intent";
import { checkerOf } from "@/testing/openapi";
import { routes } from "@/testing/routes";
import { openApiDocument } from "./document";

const document = JSON.parse(JSON.stringify(openApiDocument()));
const faultsOf = checkerOf(document);
const described = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);

test("it is valid OpenAPI 3.1, with a name of its own for each operation", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  expect(new Set(described.map(({ operationId }) => operationId)).size).toBe(described.length);
});

test("it has every route and no other: add a new one to operations.ts", async () => {
  const served = [];
  for (const [path, { PUT }] of routes) {
    // No route takes PUT, so each says which methods it does take.
    const refusal = await PUT(new Request("http://localhost", { method: "PUT" }), { params: Promise.resolve({}) });
    expect(faultsOf.answer(`PUT ${path}`, refusal.status, await refusal.json())).toEqual([]);
    const methods = refusal.headers.get("allow")!.split(", ");
    served.push(...methods.map((method) => `${method} ${path}`));
  }
  expect(described.map(({ route }) => route).sort()).toEqual(served.sort());
});

test("the components of 0.1.0 keep their names, which generated clients use", () => {
  const released = `AuditEntry Change ChangeProgress ChangeSummary Cluster Drift Field Finding Intent Me MutationResult
    Namespace Outlook Person Plan Preview Problem Requirement Revision RevisionDiff RevisionSummary Run SignIn Stack
    StackSummary Step StepResult Target Terms`.split(/\s+/);
  expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(released));
});

test("inputs refuse unknown properties, and answers leave room for those of later releases", () => {
  const isClosed = (schema: object) => JSON.stringify(schema).includes('"additionalProperties":false');
  const { schemas } = document.components;
  expect(Object.keys(schemas).filter((name) => isClosed(schemas[name]))).toEqual(["Intent", "Run", "StageIntent"]);
  expect(described.filter(({ responses }) => isClosed(responses))).toEqual([]);
});

test("every answer is typed, but for a cluster's own objects and the document itself", () => {
  const isTyped = ({ $ref, properties, items, type }): boolean =>
    !!$ref || type === "string" || (items ? isTyped(items) : !!properties);
  const untyped = described.filter(({ responses: { default: _problem, ...success } }) => {
    const schemas = Object.values(success).flatMap(({ content }) => Object.values(content).map(({ schema }) => schema));
    return schemas.length === 0 || !schemas.every((schema) => isTyped(schema.properties?.items ?? schema));
  });
  expect(untyped.map(({ operationId }) => operationId)).toEqual(["readCluster", "getOpenApi"]);
});

test("the checker finds a property that is undeclared, missing or of another form", () => {
  const person = { id: "1", name: "Ada", email: "ada@test.example" };
  const token = {
    id: "1",
    name: "ci",
    start: "cs_",
    expiresAt: "soon",
    lastUsedAt: null,
    madeBy: { ...person, age: 3 },
  };
  expect(faultsOf.answer("GET /tokens", 200, { items: [token] })).toEqual([
    "/items/0 must have required property 'createdAt'",
    '/items/0/expiresAt must match format "date-time"',
    "/items/0/madeBy must NOT have additional properties age",
  ]);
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
  [true, { type: "sequence", stages: [{ soak: "5m", intents: [{ type: "scale", ...cart, replicas: 3 }] }] }],
  [true, { type: "sequence", cluster: "prod", stages: [{ intents: [{ type: "cordon", name: "a" }] }] }],
  [false, { type: "sequence", stages: [{ intents: [{ type: "scale", ...cart }] }] }],
  [
    false,
    {
      type: "sequence",
      stages: [{ intents: [{ type: "sequence", stages: [{ intents: [{ type: "restart", ...cart }] }] }] }],
    },
  ],
  [false, { type: "explode", ...cart }],
])("it and the server agree that validity is %s for %j", ([valid, intent]) => {
  expect(intentSchema.safeParse(intent).success).toBe(valid);
  expect(faultsOf.request("POST /plans", { intent }).length === 0).toBe(valid);
});
