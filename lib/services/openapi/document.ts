import { z } from "zod";
import { componentNames } from "./component";
import { operations, type Operation } from "./operations";
import { problem } from "./plan-answers";

type Schema = z.core.JSONSchema.BaseSchema;

const uri = (name: string): string => `#/components/schemas/${name}`;

/** Converts all at once, so that each named schema is a reference wherever it is used. */
function convert(unnamed: z.ZodType[]): { components: Record<string, Schema>; schemaOf(schema: z.ZodType): Schema } {
  const registry = z.registry<{ id: string }>();
  for (const [schema, id] of componentNames) registry.add(schema, { id });
  const places = Object.fromEntries(unnamed.entries());
  registry.add(z.object(places), { id: "unnamed" });
  // As input, an object that is not strict allows further properties, which is also what answers promise.
  const { schemas } = z.toJSONSchema(registry, { io: "input", unrepresentable: "any", uri });
  const { unnamed: converted, ...components } = Object.fromEntries(
    Object.entries(schemas).map(([name, { $schema, $id, ...schema }]) => [name, schema]),
  );
  return { components, schemaOf: (schema) => schemaIn(converted?.properties?.[unnamed.indexOf(schema)]) };
}

function schemaIn(schema: Schema | boolean | undefined): Schema {
  return typeof schema === "object" ? schema : {};
}

/** A service gets one input. HTTP has it in the path, and in the query or the body. */
function requestOf(method: string, path: string, input: Schema): { parameters: object[]; requestBody?: object } {
  const inPath: string[] = path.match(/(?<=\{)\w+/g) ?? [];
  const rest = Object.entries(input.properties ?? {}).filter(([name]) => !inPath.includes(name));
  const required = (input.required ?? []).filter((name) => !inPath.includes(name));
  const parameters = inPath.map((name) => ({
    name,
    in: "path",
    required: true,
    schema: input.properties?.[name] ?? { type: "string" },
  }));
  if (method === "GET") {
    const query = rest.map(([name, schema]) => ({ name, in: "query", required: required.includes(name), schema }));
    return { parameters: [...parameters, ...query] };
  }
  const schema = { ...input, properties: Object.fromEntries(rest), required };
  return { parameters, requestBody: { required: required.length > 0, content: { "application/json": { schema } } } };
}

function describe(route: string, operation: Operation, schemaOf: (schema: z.ZodType) => Schema): object {
  const [method = "", path = ""] = route.split(" ");
  const [operationId, summary, input, answer, { status = 200, mediaTypes = [], headers = {}, ...extras } = {}] =
    operation;
  const { parameters, requestBody } = requestOf(method, path, input ? schemaOf(input) : {});
  const inHeaders = Object.entries(headers).map(([name, schema]) => ({ name, in: "header", schema: schemaOf(schema) }));
  const content = {
    ...(answer && { "application/json": { schema: schemaOf(answer) } }),
    ...Object.fromEntries(mediaTypes.map((type) => [type, { schema: { type: "string" } }])),
  };
  return {
    operationId,
    summary,
    ...(extras.public && { security: [] }),
    parameters: [...parameters, ...inHeaders],
    ...(requestBody && { requestBody }),
    responses: { [status]: { description: "Success", content }, default: { $ref: "#/components/responses/Problem" } },
  };
}

export function openApiDocument(): Record<string, unknown> {
  const used = Object.values(operations).flatMap(([, , input, answer, extras]) =>
    [input, answer, ...Object.values(extras?.headers ?? {})].filter((schema) => schema !== undefined),
  );
  const { components, schemaOf } = convert([...used, problem]);
  const paths: Record<string, object> = {};
  for (const [route, operation] of Object.entries(operations)) {
    const [method = "", path = ""] = route.split(" ");
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(route, operation, schemaOf) };
  }
  return {
    openapi: "3.1.0",
    info: {
      title: "Countersign",
      version: "v1",
      description: "Later releases may add properties to any answer, and values to any enum.",
      license: { name: "Apache-2.0", identifier: "Apache-2.0" },
    },
    servers: [{ url: "/api/v1" }],
    security: [{ token: [] }],
    paths,
    components: {
      schemas: components,
      responses: {
        Problem: {
          description: "An RFC 9457 problem",
          content: { "application/problem+json": { schema: schemaOf(problem) } },
        },
      },
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}
