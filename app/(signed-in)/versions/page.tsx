import type { Metadata } from "next";
import type { ReactNode } from "react";
import { VersionsScreen } from "@/components/versions/versions-screen";

export const metadata: Metadata = { title: "What runs where" };

export default function VersionsPage(): ReactNode {
  return <VersionsScreen />;
}
