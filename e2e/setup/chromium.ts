import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function findChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const found = process.env.COUNTERSIGN_CHROMIUM || onPath.find((path) => existsSync(path));
  if (!found) throw new Error("No chromium is on PATH. Run `npm test`, or set COUNTERSIGN_CHROMIUM to a browser.");
  return found;
}
