import { findOnPath } from "@/sandbox/programs/path";

export function findChromium() {
  const onPath = ["chromium-headless-shell", "chromium"].map((name) => findOnPath(name, process.env)).find(Boolean);
  const found = process.env.COUNTERSIGN_CHROMIUM || onPath;
  if (!found) throw new Error("No chromium is on PATH. Run `npm test`, or set COUNTERSIGN_CHROMIUM to a browser.");
  return found;
}
