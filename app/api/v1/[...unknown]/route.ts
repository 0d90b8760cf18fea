import { refuse } from "@/lib/services/web/route";
import { Problem } from "@/lib/wire/problem";

const unknown = refuse(new Problem("not-found", "There is no such route."));
export { unknown as DELETE, unknown as GET, unknown as PATCH, unknown as POST, unknown as PUT };
