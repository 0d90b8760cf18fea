import { z } from "zod";

/** The schemas that have a name in the document. Any other is written out where it is used. */
export const componentNames = new Map<z.ZodType, string>();

export function named<Schema extends z.ZodType>(name: string, schema: Schema): Schema {
  componentNames.set(schema, name);
  return schema;
}

type Fitting<Wire, Shape> = {
  [Key in keyof Shape]: Key extends keyof Wire ? (Wire[Key] extends z.output<Shape[Key]> ? unknown : never) : never;
};

/** Compiles only if the shape has exactly the wire type's properties, and each takes all that the type can hold. */
export function answer<Wire>(): <Shape extends Record<keyof Wire, z.ZodType> & z.ZodRawShape>(
  name: string,
  shape: Shape & Fitting<Wire, Shape>,
) => z.ZodObject<Shape> {
  return (name, shape) => named(name, z.object(shape));
}

export const time = z.string().meta({ format: "date-time" });
export const flag = z.literal(true).optional();
export const anyObject = z.record(z.string(), z.unknown());

export function listOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item) });
}

export function pageOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), next: z.string().nullable().describe("The `cursor` of the next page") });
}
