import { prismaAdapter } from "better-auth/adapters/prisma";
import type { Store } from "./store";

export function authAdapter({ client, database }: Store): ReturnType<typeof prismaAdapter> {
  return prismaAdapter(client, { provider: database.provider });
}
