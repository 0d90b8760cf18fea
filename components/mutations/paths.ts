import { withQuery } from "@/components/api/request";
import type { MutationAction } from "./mutation-actions";

export function mutationsPath(cluster: string, page?: MutationAction | "playground", rule?: string): string {
  return withQuery(page ? `/mutations/${page}` : "/mutations", { cluster, rule });
}
