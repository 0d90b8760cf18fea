import { exportAuditEntries } from "@/lib/services/audit/list";
import { only } from "@/lib/services/web/methods";
import { route } from "@/lib/services/web/route";
import { download } from "@/lib/services/web/streams";

export const { GET, POST, PUT, PATCH, DELETE } = only({
  GET: route((caller, input) =>
    download("countersign-audit.jsonl", "application/x-ndjson", exportAuditEntries(caller, input)),
  ),
});
