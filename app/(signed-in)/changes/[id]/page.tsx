import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ChangeScreen } from "@/components/changes/change-screen";

export const metadata: Metadata = { title: "Review" };

export default async function ChangePage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  return <ChangeScreen id={(await params).id} />;
}
