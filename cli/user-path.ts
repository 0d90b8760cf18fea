import { resolve } from "node:path";

/** Resolves a path from the command line. `npm run` moves to the checkout, and notes where the user stood. */
export function userPath(path: string): string {
  const { npm_lifecycle_event: script, INIT_CWD: origin } = process.env;
  return script === "countersign" && origin ? resolve(origin, path) : resolve(path);
}
