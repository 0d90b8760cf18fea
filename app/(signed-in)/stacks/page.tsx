import type { Metadata } from "next";
import type { ReactNode } from "react";
import { StackList } from "@/components/stacks/stack-list";

export const metadata: Metadata = { title: "Stacks" };

export default function StacksPage(): ReactNode {
  return <StackList />;
}
