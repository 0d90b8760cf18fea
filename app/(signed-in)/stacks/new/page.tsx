import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewStack } from "@/components/stacks/editor/new-stack";

export const metadata: Metadata = { title: "Apply manifests" };

export default function NewStackPage(): ReactNode {
  return <NewStack />;
}
