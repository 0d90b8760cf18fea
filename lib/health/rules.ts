import type { JsonObject } from "@/lib/kube/json";
import type { ObjectHealth } from "./verdict";

/** An operator's rule. It answers with nothing for a kind that it does not name. */
export type HealthRule = (object: JsonObject) => ObjectHealth | undefined;
