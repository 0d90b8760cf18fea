import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Join } from "@/components/accounts/join";
import { invitationAt } from "@/lib/services/web/pages";

export const metadata: Metadata = { title: "Choose a password" };

export default async function JoinPage({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  const { token } = await params;
  return <Join token={token} invitation={await invitationAt(token)} />;
}
