import type { ReactNode } from "react";
import { SendToSignIn } from "@/components/accounts/send-to-sign-in";
import { Shell } from "@/components/shell/shell";
import { currentMe } from "@/lib/services/web/pages";

export default async function SignedInLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const me = await currentMe();
  return me ? <Shell me={me}>{children}</Shell> : <SendToSignIn />;
}
