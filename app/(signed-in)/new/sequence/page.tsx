import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewSequence } from "@/components/sequences/builder";

export const metadata: Metadata = { title: "New sequence" };

export default function NewSequencePage(): ReactNode {
  return <NewSequence />;
}
