import { readFile } from "node:fs/promises";

/** A secret from where the configuration says that it is. Empty if the variable is not set. */
export async function readSecret(variable: string | undefined, file: string | undefined): Promise<string> {
  return (file ? await readFile(file, "utf8") : (process.env[variable ?? ""] ?? "")).trim();
}
