import { Ajv2020 } from "ajv/dist/2020.js";

/** Each function gives the ways in which a value departs from the OpenAPI document. */
export function checkerOf(document: object) {
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, "api");

  function faults(keys: string[], value: unknown) {
    const pointer = keys.map((key) => encodeURIComponent(key.replaceAll("/", "~1"))).join("/");
    const validate = ajv.getSchema(`api#/${pointer}/schema`)!;
    return validate(value) ? [] : validate.errors!.map(({ instancePath, message }) => `${instancePath} ${message}`);
  }
  const at = (route: string) => ["paths", route.split(" ")[1], route.split(" ")[0].toLowerCase()];

  return {
    request: (route: string, body: unknown) =>
      faults([...at(route), "requestBody", "content", "application/json"], body),
    answer: (route: string, status: number, body: unknown) =>
      status < 400
        ? faults([...at(route), "responses", String(status), "content", "application/json"], body)
        : faults(["components", "responses", "Problem", "content", "application/problem+json"], body),
  };
}
