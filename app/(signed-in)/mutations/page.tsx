import type { Metadata } from "next";
import type { ReactNode } from "react";
import { MutationsScreen } from "@/components/mutations/mutations-screen";

export const metadata: Metadata = { title: "Mutations" };

export default function MutationsPage(): ReactNode {
  return <MutationsScreen />;
}
