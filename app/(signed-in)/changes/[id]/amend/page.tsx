import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AmendScreen } from "@/components/changes/amend-screen";

export const metadata: Metadata = { title: "Edit and resubmit" };

export default async function AmendPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <AmendScreen id={(await params).id} />;
}
