// Gives the image the releases that the tests run. Each is one static file, so it works outside its conda folder.
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { findKustomize } from "@/sandbox/programs/kustomize";

const programs = { kustomize: findKustomize };

for (const [name, find] of Object.entries(programs)) {
  await copyFile(await find(console.error), join(process.argv[2] ?? ".", name));
}
