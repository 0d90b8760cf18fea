import { prismaAdapter } from "better-auth/adapters/prisma";
import type { Store } from "./store";

export function authAdapter({ client }: Store): ReturnType<typeof prismaAdapter> {
  return prismaAdapter(client, { provider: "sqlite" });
}
