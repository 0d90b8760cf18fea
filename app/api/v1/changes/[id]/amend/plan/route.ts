import { previewAmendment } from "@/lib/services/changes/amend";
import { only, route } from "@/lib/services/web/route";

export const { GET, POST, PUT, PATCH, DELETE } = only({ POST: route(previewAmendment) });
