import { loadActor } from "@/lib/auth/actor";
import type { App, Caller } from "@/lib/services/app";
import { Problem } from "@/lib/wire/problem";
import { noteUser } from "./traffic";

async function callerOf(app: App, userId: string | undefined): Promise<Caller | undefined> {
  const actor = userId === undefined ? undefined : await loadActor(app.store, app.config(), userId);
  if (actor) noteUser(actor.email);
  return actor && { ...app, actor };
}

export async function callerOfCookie(app: App, headers: Headers): Promise<Caller | undefined> {
  return callerOf(app, await app.auth.userOfCookie(headers));
}

export async function callerOfToken(app: App, authorization: string): Promise<Caller | undefined> {
  const token = /^Bearer +(\S{1,200})$/i.exec(authorization)?.[1];
  return callerOf(app, token && (await app.auth.userOfToken(token)));
}

export function unauthenticated(): Problem {
  return new Problem("unauthenticated", "Sign in, or send a valid API token as `Authorization: Bearer <token>`.");
}
