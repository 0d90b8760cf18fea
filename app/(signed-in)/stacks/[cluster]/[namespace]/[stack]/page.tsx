import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { StackScreen } from "@/components/stacks/stack-screen";
import { stackIdSchema } from "@/lib/intents/stack";

export const metadata: Metadata = { title: "Stack" };

export default async function StackPage({ params }: { params: Promise<Record<string, string>> }): Promise<ReactNode> {
  return <StackScreen id={stackIdSchema.safeParse({ ...(await params) }).data ?? notFound()} />;
}
