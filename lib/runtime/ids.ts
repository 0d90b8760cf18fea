import { randomBytes } from "node:crypto";

export function newId(): string {
  return randomBytes(8).toString("hex");
}

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}
