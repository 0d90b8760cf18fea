import { eventStream } from "@/lib/services/web/streams";
import { route } from "@/lib/services/web/route";

export const GET = route(eventStream);
