import { exportAuditEntries } from "@/lib/services/audit/list";
import { route } from "@/lib/services/web/route";
import { download } from "@/lib/services/web/streams";

export const GET = route((caller, input) =>
  download("countersign-audit.jsonl", "application/x-ndjson", exportAuditEntries(caller, input)),
);
