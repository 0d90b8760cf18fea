import { hashPassword } from "better-auth/crypto";
import type { App } from "@/lib/services/app";

export const password = "a long enough password";

export const cookieHeaders = (cookies: string[]) =>
  new Headers({ cookie: cookies.map((cookie) => cookie.split(";")[0]).join("; ") });

export async function giveEveryoneThePassword({ store }: App) {
  await store.client.account.updateMany({ data: { password: await hashPassword(password) } });
}
