import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Directory, SettingsView, TokenView } from "@/lib/wire/accounts";
import { request, serverUnreachable } from "./request";

export const directoryKey = ["users"] as const;
export const tokensKey = ["tokens"] as const;

export function useDirectory(): UseQueryResult<Directory> {
  return useQuery({ queryKey: directoryKey, queryFn: () => request<Directory>("/users"), refetchInterval: 10_000 });
}

/** One's own, unless another user is named. */
export function useTokens(userId?: string): UseQueryResult<TokenView[]> {
  return useQuery({
    queryKey: [...tokensKey, userId],
    queryFn: async () => (await request<{ items: TokenView[] }>(userId ? `/users/${userId}/tokens` : "/tokens")).items,
    refetchInterval: 30_000,
  });
}

export function useSettings(): UseQueryResult<SettingsView> {
  return useQuery({
    queryKey: ["settings"],
    queryFn: () => request<SettingsView>("/settings"),
    refetchInterval: 10_000,
  });
}

const authMessages: Record<string, string> = {
  INVALID_EMAIL_OR_PASSWORD: "That email address and password do not match an account.",
  INVALID_PASSWORD: "That is not your current password.",
};

/** better-auth has endpoints and an error format of its own. */
export async function callAuth(
  endpoint: "sign-in/email" | "sign-out" | "change-password" | "revoke-other-sessions",
  body: object,
): Promise<void> {
  const response = await fetch(`/api/auth/${endpoint}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  }).catch(serverUnreachable);
  if (response.ok) return;
  if (response.status === 429) throw new Error("There were too many attempts. Wait a minute and try again.");
  const { code = "", message }: { code?: string; message?: string } = await response.json().catch(() => ({}));
  throw new Error(authMessages[code] ?? message ?? `The server refused the request (HTTP ${response.status}).`);
}
