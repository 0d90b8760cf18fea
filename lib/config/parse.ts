import { dirname, resolve } from "node:path";
import { isNode, LineCounter, parseDocument, type Document } from "yaml";
import { withFilesIn } from "./repositories";
import { configSchema, type Config } from "./schema";

/** The offset of the value at this path, or of its nearest parent if it is missing. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}

/** Throws with every fault in the file, each with its line. */
export function parseConfig(text: string, file: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}, line ${lineCounter.linePos(offset).line}`;
  if (document.errors.length > 0) {
    throw new Error(document.errors.map(({ pos, message }) => `${at(pos[0])}: ${message}`).join("\n"));
  }
  // An editor empties a file for a moment while it saves, and that must not put the default grants in force.
  if (document.contents === null) throw new Error(`${file} is empty. To use the defaults, write {} in it.`);

  const result = configSchema.safeParse(document.toJS());
  if (!result.success) {
    const faults = result.error.issues.map((issue) => {
      const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      return `${at(offsetOf(document, path))}: ${path.join(".") || "the file"}: ${issue.message}`;
    });
    throw new Error(faults.join("\n"));
  }
  const clusters = result.data.clusters?.map((cluster) =>
    cluster.kubeconfig ? { ...cluster, kubeconfig: resolve(dirname(file), cluster.kubeconfig) } : cluster,
  );
  const repositories = result.data.repositories.map((repository) => withFilesIn(dirname(file), repository));
  return { ...result.data, clusters, repositories };
}
