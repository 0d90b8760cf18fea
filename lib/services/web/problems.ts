import { isClusterError } from "@/lib/cluster/error";
import type { App } from "@/lib/services/app";
import { isProblem, Problem, problemDocument, type ProblemDocument } from "@/lib/wire/problem";

/** The one place where an error becomes an answer. An unexpected one goes to the log, and its text to nobody. */
export function documentOfError({ store }: App, error: unknown): ProblemDocument {
  if (isProblem(error)) return problemDocument(error);
  if (isClusterError(error)) return problemDocument(new Problem(error.code, error.message));
  store.log.error({ err: error }, "A request failed unexpectedly");
  return problemDocument(new Problem("internal", "Countersign met an error of its own. Its log has the details."));
}
