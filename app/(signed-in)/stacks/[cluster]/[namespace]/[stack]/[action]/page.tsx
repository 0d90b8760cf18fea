import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { isStackAction } from "@/components/stacks/stack-actions";
import { StackRequest } from "@/components/stacks/stack-request";
import { stackIdSchema } from "@/lib/intents/stack";

export const metadata: Metadata = { title: "Change a stack" };

export default async function StackRequestPage({
  params,
}: {
  params: Promise<{ action: string }>;
}): Promise<ReactNode> {
  const { action, ...rest } = await params;
  const id = stackIdSchema.safeParse(rest).data;
  return id && isStackAction(action) ? <StackRequest id={id} action={action} /> : notFound();
}
