// Gives the image the release of kustomize that the tests run.
import { copyFile } from "node:fs/promises";
import { findKustomize } from "@/sandbox/programs/kustomize";

await copyFile(await findKustomize(console.error), process.argv[2] ?? "kustomize");
