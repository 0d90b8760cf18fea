import type { Provider } from "@/lib/db/database";

export const providers: Provider[];
export function schemaFor(provider: Provider, schema: string): string;
