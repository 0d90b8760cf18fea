import { listRepositories } from "@/lib/services/tracking/repositories";
import { route } from "@/lib/services/web/route";

export const GET = route(listRepositories);
