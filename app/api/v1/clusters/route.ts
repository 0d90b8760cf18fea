import { listClusters } from "@/lib/services/clusters/describe";
import { route } from "@/lib/services/web/route";

export const GET = route(listClusters);
