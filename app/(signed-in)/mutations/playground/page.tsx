import type { Metadata } from "next";
import type { ReactNode } from "react";
import { PlaygroundScreen } from "@/components/mutations/playground/playground-screen";

export const metadata: Metadata = { title: "Mutation playground" };

export default function PlaygroundPage(): ReactNode {
  return <PlaygroundScreen />;
}
